/** The one model of a stack and of its frames. */
@NullMarked
package dev.pugmark.stack.frame;

import org.jspecify.annotations.NullMarked;
