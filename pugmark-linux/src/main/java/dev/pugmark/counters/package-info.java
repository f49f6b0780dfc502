/** Counts and samples hardware and kernel events from Java, on Linux. Start at {@link dev.pugmark.counters.Counters}. */
@NullMarked
package dev.pugmark.counters;

import org.jspecify.annotations.NullMarked;
