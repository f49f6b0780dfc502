/** Writes perf.data, as a file or a pipe, in this machine's byte order. */
@NullMarked
package dev.pugmark.linux.write;

import org.jspecify.annotations.NullMarked;
