/** Feeds damaged input to every parser: under Jazzer with {@code scripts/fuzz}, and in seeded form in the tests. */
@NullMarked
package dev.pugmark.e2e.fuzz;

import org.jspecify.annotations.NullMarked;
