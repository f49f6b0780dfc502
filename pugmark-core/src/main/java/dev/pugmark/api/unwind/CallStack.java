package dev.pugmark.api.unwind;

import java.util.List;

/** The result of unwinding: frames, and the reason that there are no more. */
public final class CallStack {
    /** Why a stack ends. More reasons may be added. */
    public enum End {
        /** The outermost frame was reached. */
        ROOT,
        /** The next frame lies outside the stack copy. */
        STACK_COPY_TOO_SHORT,
        /** No allowed method describes the last frame. */
        NO_UNWIND_INFO,
        /** The last frame is in a file that cannot be read. */
        BINARY_MISSING,
        /** A table is damaged, the stack loops, or a return address is in no mapping. */
        CORRUPT,
        /** A register that is needed was not given. */
        REGISTERS_MISSING,
        /** The callers are on another stack than the one that was copied, as under an alternate signal stack. */
        OTHER_STACK
    }

    private final List<StackFrame> frames;
    private final End end;

    CallStack(List<StackFrame> frames, End end) {
        this.frames = List.copyOf(frames);
        this.end = end;
    }

    /** {@return the frames, innermost first} */
    public List<StackFrame> frames() {
        return frames;
    }

    /** {@return why there are no more frames} */
    public End end() {
        return end;
    }

    /** {@return whether the stack reaches its outermost frame} */
    public boolean isComplete() {
        return end == End.ROOT;
    }

    @Override
    public String toString() {
        return frames + " " + end;
    }
}
