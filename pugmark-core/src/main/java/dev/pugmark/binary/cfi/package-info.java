/** DWARF call frame information: {@code .eh_frame} and {@code .debug_frame}. */
@NullMarked
package dev.pugmark.binary.cfi;

import org.jspecify.annotations.NullMarked;
