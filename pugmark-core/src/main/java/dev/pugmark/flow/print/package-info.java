/** A flow as text. */
@NullMarked
package dev.pugmark.flow.print;

import org.jspecify.annotations.NullMarked;
