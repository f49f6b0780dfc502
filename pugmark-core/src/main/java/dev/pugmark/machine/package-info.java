/** Who ran, with what mapped, at each moment of a recording. */
@NullMarked
package dev.pugmark.machine;

import org.jspecify.annotations.NullMarked;
