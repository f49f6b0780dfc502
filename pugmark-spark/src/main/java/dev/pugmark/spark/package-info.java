/** The Spark data source {@code perf}. Its API is its options, and {@link dev.pugmark.spark.PerfSource}. */
@NullMarked
package dev.pugmark.spark;

import org.jspecify.annotations.NullMarked;
