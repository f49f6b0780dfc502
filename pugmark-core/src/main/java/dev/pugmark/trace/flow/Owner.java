package dev.pugmark.trace.flow;

import dev.pugmark.machine.state.AddressSpace;
import dev.pugmark.machine.state.Task;

/** The thread that a trace follows, and its code, until a time in nanoseconds. Ids that are not known are -1. */
public record Owner(Task task, CodeSpace code, long until) {
    public static final Task NOBODY =
            new Task(-1, -1, "[unknown]", AddressSpace.EMPTY, AddressSpace.EMPTY, AddressSpace.EMPTY);

    public static Owner unknown(CodeSpace code) {
        return new Owner(NOBODY, code, Long.MAX_VALUE);
    }
}
