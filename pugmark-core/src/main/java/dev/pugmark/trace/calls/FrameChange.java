package dev.pugmark.trace.calls;

/** How a frame began or ended. */
public enum FrameChange {
    /** A call, or the return that fits it. */
    PLAIN,
    /** A jump put one function in the place of another. */
    TAIL,
    /** An interrupt, a signal, or a call from code that is not traced. */
    INTERRUPT,
    /** The trace begins or ends inside the function. */
    EDGE,
    /** Inferred: the function was left without a return, as by longjmp or an exception. */
    UNWOUND,
    /** Inferred: after a gap or a change of stacks, what called the function is not known. */
    LOST,
    /** Inferred: a forked child has the frame from its parent. */
    INHERITED,
    /** Inferred: a return has shown that the task was taken for another, whose frame this was. */
    CORRECTED,
    /** A new task or coroutine starts with the function. */
    NEW_STACK,
    /** The function began before the part of the flow that is shown, or goes on after it. */
    HIDDEN;

    /** Whether the trace shows the very branch. */
    public boolean isSeen() {
        return this == PLAIN || this == TAIL || this == INTERRUPT || this == NEW_STACK;
    }

    public boolean isInferred() {
        return this == UNWOUND || this == LOST || this == INHERITED || this == CORRECTED;
    }

    /** How a frame that began so is described; empty if there is nothing to say. */
    public String atEntry() {
        return switch (this) {
            case PLAIN, UNWOUND -> "";
            case TAIL -> "jumped to";
            case INTERRUPT -> "interrupt";
            case EDGE -> "call not traced";
            case HIDDEN -> "began earlier";
            case LOST -> "? callers unknown";
            case INHERITED -> "? inherited at a fork";
            case CORRECTED -> "? from another task's stack";
            case NEW_STACK -> "starts a stack";
        };
    }

    /** As {@link #atEntry}, for a frame that ended so. */
    public String atExit() {
        return switch (this) {
            case PLAIN, TAIL, INTERRUPT, INHERITED, CORRECTED, NEW_STACK -> "";
            case EDGE -> "return not traced";
            case UNWOUND -> "? left without a return";
            case HIDDEN -> "continues";
            case LOST -> "? end unknown";
        };
    }
}
