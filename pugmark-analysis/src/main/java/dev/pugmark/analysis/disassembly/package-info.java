/** Machine code as text. */
@NullMarked
package dev.pugmark.analysis.disassembly;

import org.jspecify.annotations.NullMarked;
