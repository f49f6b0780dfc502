/** Machine code as text. */
@NullMarked
package dev.pugmark.export.disassembly;

import org.jspecify.annotations.NullMarked;
