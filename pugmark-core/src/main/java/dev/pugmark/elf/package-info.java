/** ELF files of both classes and byte orders. */
@NullMarked
package dev.pugmark.elf;

import org.jspecify.annotations.NullMarked;
