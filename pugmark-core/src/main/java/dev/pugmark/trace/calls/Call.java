package dev.pugmark.trace.calls;

import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.Task;
import org.jspecify.annotations.Nullable;

/** One call of a function in a trace. The object is reused, so copy what you keep. */
public final class Call {
    public Task task;
    /** Tells stacks apart, as {@link CallStack#key} does. */
    public int thread;
    /** As {@link CallStack#coroutine}. */
    public int coroutine;

    public int cpu;
    /** The thunk through which it was reached. */
    public @Nullable Location via;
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

    /** 0 if the trace counts none. */
    public long cycles;
    /** The parts of its time in which code ran that was not traced, and in which other tasks or coroutines did. */
    public long untraced;

    public long offCpu;
    boolean hasGap;
    boolean hasInferredSwitch;
    boolean isTaskInDoubt;

    public FrameChange entry = FrameChange.PLAIN;
    public FrameChange exit = FrameChange.PLAIN;

    Call(Task task, Location function) {
        this.task = task;
        this.function = function;
    }

    public Call copy() {
        Call copy = new Call(task, function);
        copy.thread = thread;
        copy.coroutine = coroutine;
        copy.cpu = cpu;
        copy.via = via;
        copy.depth = depth;
        copy.start = start;
        copy.end = end;
        copy.position = position;
        copy.instructions = instructions;
        copy.cycles = cycles;
        copy.untraced = untraced;
        copy.offCpu = offCpu;
        copy.hasGap = hasGap;
        copy.hasInferredSwitch = hasInferredSwitch;
        copy.isTaskInDoubt = isTaskInDoubt;
        copy.entry = entry;
        copy.exit = exit;
        return copy;
    }

    /** Whether the trace shows its start and its end, and has no gap between them. */
    public boolean isComplete() {
        return entry.isSeen() && exit.isSeen() && !hasGap;
    }

    /** Whether its start, its end, its task or a switch inside it rests on an inference. */
    public boolean isInferred() {
        return entry.isInferred()
                || exit.isInferred()
                || hasInferredSwitch
                || isTaskInDoubt
                || task.tid() < -1
                || coroutine != 0;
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
