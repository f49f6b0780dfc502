/** Walks and names the frames of a HotSpot JVM from outside, by the tables in which it describes itself. */
@NullMarked
package dev.pugmark.linux.hotspot;

import org.jspecify.annotations.NullMarked;
