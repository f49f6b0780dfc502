/** The {@code pugmark} command: flags and printing, no logic. */
@NullMarked
package dev.pugmark.cli;

import org.jspecify.annotations.NullMarked;
