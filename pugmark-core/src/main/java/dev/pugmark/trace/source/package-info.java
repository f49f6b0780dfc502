/** Finds the hardware trace of an input. A new kind of trace is added here, and nothing above knows the decoders. */
@NullMarked
package dev.pugmark.trace.source;

import org.jspecify.annotations.NullMarked;
