/** The scheduler's work as text, in the layouts of perf sched. */
@NullMarked
package dev.pugmark.export.text.sched;

import org.jspecify.annotations.NullMarked;
