/** Samples that are made from a flow, so that reports and scripts read a trace as they read any recording. */
@NullMarked
package dev.pugmark.trace.samples;

import org.jspecify.annotations.NullMarked;
