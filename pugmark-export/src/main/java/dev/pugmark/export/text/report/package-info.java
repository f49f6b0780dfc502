/** Reports and comparisons as text, in perf's layouts. */
@NullMarked
package dev.pugmark.export.text.report;

import org.jspecify.annotations.NullMarked;
