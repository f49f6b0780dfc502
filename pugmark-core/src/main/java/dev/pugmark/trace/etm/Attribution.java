package dev.pugmark.trace.etm;

import dev.pugmark.trace.flow.Owner;

/** Says whose instructions run in a context. One decoder uses it, with times that do not go back. */
public interface Attribution {
    /**
     * The owner from here on, until the context changes or its time is up.
     *
     * @param offset of the packet that gave the context, in its segment
     * @param time in nanoseconds, if the trace has times
     */
    Owner ownerOf(ArmContext context, long offset, long time);

    /** Whether only the time tells one thread from another. */
    default boolean restsOnTime() {
        return false;
    }
}
