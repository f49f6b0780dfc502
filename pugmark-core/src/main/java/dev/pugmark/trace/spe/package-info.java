/** Arm's Statistical Profiling Extension: its packets, and the samples that its records stand for. */
@NullMarked
package dev.pugmark.trace.spe;

import org.jspecify.annotations.NullMarked;
