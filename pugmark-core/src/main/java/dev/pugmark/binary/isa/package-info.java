/** Instruction lengths and branch kinds, without a full disassembler. */
@NullMarked
package dev.pugmark.binary.isa;

import org.jspecify.annotations.NullMarked;
