/** Arm's ETMv4 and ETE instruction trace: packets, speculation, and the walk through the code. */
@NullMarked
package dev.pugmark.trace.etm;

import org.jspecify.annotations.NullMarked;
