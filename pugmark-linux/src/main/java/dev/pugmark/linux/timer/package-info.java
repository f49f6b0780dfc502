/** Sampling where perf events are refused: by a timer, /proc and ptrace. */
@NullMarked
package dev.pugmark.linux.timer;

import org.jspecify.annotations.NullMarked;
