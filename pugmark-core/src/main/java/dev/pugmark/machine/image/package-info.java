/** Binaries: finding the right file for a mapping, and naming its addresses. */
@NullMarked
package dev.pugmark.machine.image;

import org.jspecify.annotations.NullMarked;
