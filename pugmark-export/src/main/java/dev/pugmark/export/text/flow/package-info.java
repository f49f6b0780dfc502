/** A flow as text. */
@NullMarked
package dev.pugmark.export.text.flow;

import org.jspecify.annotations.NullMarked;
