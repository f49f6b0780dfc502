/** Turns the symbols of C++ and Rust back into the names that the programmer wrote. */
@NullMarked
package dev.pugmark.demangle;

import org.jspecify.annotations.NullMarked;
