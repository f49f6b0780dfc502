package dev.pugmark.linux.process;

/**
 * How a command ended.
 *
 * @param status as a shell reports it: the exit code, or 128 plus the signal
 * @param signal the signal that killed it, or 0
 * @param endNanos when it was seen to end, on {@link System#nanoTime}'s clock
 */
public record Exit(int status, int signal, long userMicros, long systemMicros, long endNanos) {}
