/** Instruction lengths and branch kinds, without a full disassembler. */
@NullMarked
package dev.pugmark.isa;

import org.jspecify.annotations.NullMarked;
