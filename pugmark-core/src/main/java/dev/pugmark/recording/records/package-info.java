/** The layout of the records that the kernel and perf write, from {@code perf_event.h}. */
@NullMarked
package dev.pugmark.recording.records;

import org.jspecify.annotations.NullMarked;
