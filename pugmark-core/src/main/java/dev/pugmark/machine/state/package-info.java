/** Who ran, with what mapped, at each moment of a recording. */
@NullMarked
package dev.pugmark.machine.state;

import org.jspecify.annotations.NullMarked;
