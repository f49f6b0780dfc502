/** A function's instructions and source lines, with what was counted at each. */
@NullMarked
package dev.pugmark.analysis.annotate;

import org.jspecify.annotations.NullMarked;
