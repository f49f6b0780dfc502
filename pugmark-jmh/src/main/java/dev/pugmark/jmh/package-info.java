/** A JMH profiler that reports counters for each operation. */
@NullMarked
package dev.pugmark.jmh;

import org.jspecify.annotations.NullMarked;
