/** Compares two profiles. */
@NullMarked
package dev.pugmark.export.diff;

import org.jspecify.annotations.NullMarked;
