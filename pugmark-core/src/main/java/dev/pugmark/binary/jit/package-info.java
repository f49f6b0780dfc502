/** The files in which just-in-time compilers name their code. */
@NullMarked
package dev.pugmark.binary.jit;

import org.jspecify.annotations.NullMarked;
