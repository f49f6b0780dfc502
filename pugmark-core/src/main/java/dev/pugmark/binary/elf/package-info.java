/** ELF files of both classes and byte orders. */
@NullMarked
package dev.pugmark.binary.elf;

import org.jspecify.annotations.NullMarked;
