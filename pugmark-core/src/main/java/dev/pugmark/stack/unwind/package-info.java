/** Walks a copy of a user stack: every source of knowledge yields one small rule, and one loop applies it. */
@NullMarked
package dev.pugmark.stack.unwind;

import org.jspecify.annotations.NullMarked;
