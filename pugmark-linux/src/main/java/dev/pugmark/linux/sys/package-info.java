/** The C library and the perf system calls, reached through FFM. */
@NullMarked
package dev.pugmark.linux.sys;

import org.jspecify.annotations.NullMarked;
