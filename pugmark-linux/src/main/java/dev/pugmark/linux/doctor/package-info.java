/** Finds out by trying what this machine allows. */
@NullMarked
package dev.pugmark.linux.doctor;

import org.jspecify.annotations.NullMarked;
