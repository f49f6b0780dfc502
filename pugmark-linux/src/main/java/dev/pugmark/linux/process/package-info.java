/** Starts the measured command as if the user's shell had, and watches it. */
@NullMarked
package dev.pugmark.linux.process;

import org.jspecify.annotations.NullMarked;
