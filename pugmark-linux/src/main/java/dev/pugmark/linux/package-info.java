/** Counting and recording through {@code perf_event_open}. */
@NullMarked
package dev.pugmark.linux;

import org.jspecify.annotations.NullMarked;
