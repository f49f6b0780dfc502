/** Not API: classes that are public only because Spark makes them by reflection. */
@NullMarked
package dev.pugmark.spark.internal;

import org.jspecify.annotations.NullMarked;
