package dev.pugmark.trace.calls;

import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.Task;

/** One call of a function in a trace. The object is reused, so copy what you keep. */
public final class Call {
    public Task task;
    /** Tells threads apart, as {@link Step#threadKey} does. */
    public int thread;
    /** Where the function was first seen running. */
    public Location function;
    /** 0 for the outermost function that is known. */
    public int depth;
    /** In the trace's time. A call lies within its caller and after the call before it, whatever the clocks say. */
    public long start;

    public long end;
    /** How many of the thread's instructions ran before the call. */
    public long position;
    /** Those of its callees included. */
    public long instructions;

    public FrameChange entry = FrameChange.PLAIN;
    public FrameChange exit = FrameChange.PLAIN;

    Call(Task task, Location function) {
        this.task = task;
        this.function = function;
    }

    /** What is unusual about its start and its end; empty for a call that was seen whole. */
    public String note() {
        return note(entry, exit);
    }

    public static String note(FrameChange entry, FrameChange exit) {
        String first = entry.atEntry();
        String second = exit.atExit();
        return first.isEmpty() || second.isEmpty() ? first + second : first + ", " + second;
    }
}
