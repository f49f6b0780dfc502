/** Counts events over a run, and lays the counts out as {@code perf stat} does. */
@NullMarked
package dev.pugmark.linux.stat;

import org.jspecify.annotations.NullMarked;
