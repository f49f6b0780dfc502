/** Turns the symbols of C++ and Rust back into the names that the programmer wrote. */
@NullMarked
package dev.pugmark.binary.demangle;

import org.jspecify.annotations.NullMarked;
