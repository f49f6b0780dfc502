/** The perf.data container: file, pipe and directory, its header and the order of its records. */
@NullMarked
package dev.pugmark.recording.perfdata;

import org.jspecify.annotations.NullMarked;
