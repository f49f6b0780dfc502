/** A tracepoint's data, as values and as the kernel prints it. */
@NullMarked
package dev.pugmark.recording.tracepoint;

import org.jspecify.annotations.NullMarked;
