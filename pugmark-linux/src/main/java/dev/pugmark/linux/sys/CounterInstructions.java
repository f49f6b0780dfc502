package dev.pugmark.linux.sys;

import org.jspecify.annotations.Nullable;

/** The processor's instructions for reading a counter without a system call. */
public interface CounterInstructions {
    /** Why there are none, or null if they can be used. */
    @Nullable
    String whyMissing();

    /** The instruction's name. */
    String name();

    /**
     * Reads a hardware counter. The processor faults unless the kernel has granted the calling thread that counter.
     *
     * @param number the index in the event's mapped page, less one
     */
    long counter(int number);

    /** The clock from which the mapped page derives the time. */
    long cycles();
}
