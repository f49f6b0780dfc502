/** The stack unwinder by itself: registers, a stack copy and mappings in; frames out. */
@NullMarked
package dev.pugmark.api.unwind;

import org.jspecify.annotations.NullMarked;
