/** Samples and records as text, in the layout that programs which parse perf's output expect. */
@NullMarked
package dev.pugmark.export.text.script;

import org.jspecify.annotations.NullMarked;
