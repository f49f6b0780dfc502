/** What the scheduler's tracepoints say of each thread: when it ran, slept and waited for a CPU. */
@NullMarked
package dev.pugmark.analysis.sched;

import org.jspecify.annotations.NullMarked;
