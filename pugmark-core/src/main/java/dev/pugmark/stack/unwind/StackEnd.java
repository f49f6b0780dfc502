package dev.pugmark.stack.unwind;

import org.jspecify.annotations.Nullable;

/** Why a walk stopped. */
public enum StackEnd {
    /** The outermost frame was reached: the stack is complete. */
    ROOT(1, "root"),
    STACK_COPY_TOO_SHORT(2, "stack copy too short"),
    NO_UNWIND_INFO(3, "no unwind information"),
    BINARY_MISSING(4, "binary missing"),
    /** A damaged table, a stack that loops, or a return address that is not in any code. */
    CORRUPT(5, "corrupt"),
    /** The sample lacks a register that the walk needs. */
    REGISTERS_MISSING(6, "registers missing"),
    /** The kernel's chain went on to its length limit. */
    CHAIN_TOO_SHORT(7, "call chain too short"),
    /** The kernel put off the user's part of the chain, and the record with it never came. */
    DEFERRED_MISSING(8, "user frames missing"),
    /** The stack is rebuilt from a hardware trace, which has a gap or a change of stacks before this point. */
    TRACE_GAP(9, "callers lost in the trace"),
    /** A precise sample's registers are from later than its address, and the way from one to the other is not clear. */
    REGISTERS_LATE(10, "registers taken too late"),
    /** The callers are on a stack that was not copied: a signal handler has its own, and so has Go's runtime. */
    OTHER_STACK(11, "callers on another stack"),
    /** The code is a managed runtime's, whose memory could not be read: it had ended, or we lacked the right. */
    RUNTIME_UNREAD(20, "runtime not read"),
    /** The callers belong to a virtual thread, and were not on the stack but still in the heap. */
    CALLERS_PARKED(21, "callers parked in the heap");

    private static final StackEnd[] ALL = values();

    private final int code;
    private final String label;

    StackEnd(int code, String label) {
        this.code = code;
        this.label = label;
    }

    /** The number that stands for this reason in files. It never changes, and is never 0. */
    public int code() {
        return code;
    }

    public String label() {
        return label;
    }

    /** Whether the kernel's chain may go further. */
    public boolean isOutsideCopy() {
        return this == STACK_COPY_TOO_SHORT || this == OTHER_STACK;
    }

    public static @Nullable StackEnd forCode(int code) {
        for (StackEnd end : ALL) {
            if (end.code == code) {
                return end;
            }
        }
        return null;
    }
}
