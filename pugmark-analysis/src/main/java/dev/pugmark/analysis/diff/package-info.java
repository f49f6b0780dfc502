/** Compares two profiles. */
@NullMarked
package dev.pugmark.analysis.diff;

import org.jspecify.annotations.NullMarked;
