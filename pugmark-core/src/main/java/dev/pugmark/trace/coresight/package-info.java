/** Arm CoreSight around the instruction trace: the formatter, recordings, snapshots, and whose instructions they are. */
@NullMarked
package dev.pugmark.trace.coresight;

import org.jspecify.annotations.NullMarked;
