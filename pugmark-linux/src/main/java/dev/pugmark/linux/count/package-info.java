/** Reads counts, by system call or in user mode. */
@NullMarked
package dev.pugmark.linux.count;

import org.jspecify.annotations.NullMarked;
