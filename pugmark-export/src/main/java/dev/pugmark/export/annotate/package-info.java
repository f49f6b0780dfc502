/** A function's instructions and source lines, with what was counted at each. */
@NullMarked
package dev.pugmark.export.annotate;

import org.jspecify.annotations.NullMarked;
