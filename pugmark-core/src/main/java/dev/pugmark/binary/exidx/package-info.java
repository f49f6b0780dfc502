/** The exception index of 32-bit Arm. */
@NullMarked
package dev.pugmark.binary.exidx;

import org.jspecify.annotations.NullMarked;
