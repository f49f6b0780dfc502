/** Looks at waiting threads from outside, without stopping them. */
@NullMarked
package dev.pugmark.linux.wait;

import org.jspecify.annotations.NullMarked;
