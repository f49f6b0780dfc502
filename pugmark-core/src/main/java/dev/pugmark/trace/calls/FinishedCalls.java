package dev.pugmark.trace.calls;

import dev.pugmark.machine.state.Task;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.Gap;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Step;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns a flow into calls, each with its thread, function, depth, times and instructions. */
public final class FinishedCalls implements CallStack.Observer {
    /** Takes the calls. Those of one stack nest; those of different stacks interleave. */
    public interface Sink {
        /** For those who need callers before callees. The end, the exit and the instructions are not known yet. */
        default void began(Call call) {}

        void finished(Call call);

        /** A gap in a thread's flow, after {@code position} of its instructions. */
        default void gap(Task task, int thread, int cpu, long time, long position, Gap gap) {}
    }

    private static final class OpenCalls {
        final int thread;
        final List<Call> byDepth = new ArrayList<>();
        long time;
        long position;

        OpenCalls(int thread) {
            this.thread = thread;
        }
    }

    private final Sink sink;
    private final CallStacks stacks = new CallStacks(this, null);
    private final IdentityHashMap<CallStack, OpenCalls> threads = new IdentityHashMap<>();
    private @Nullable CallStack lastStack;
    private OpenCalls lastCalls = new OpenCalls(0);

    public FinishedCalls(Sink sink) {
        this.sink = sink;
    }

    /** Takes in a step that the flow leaves out. A call that spans it ends before it, and begins again after it. */
    public void skip(Step step) {
        stacks.skip(step);
    }

    public void read(Flow flow) {
        for (Step step; (step = flow.next()) != null; ) {
            CallStack stack = stacks.show(step);
            if (step.mark == Mark.GAP) {
                OpenCalls open = callsOf(stack);
                if (stack.depth() > 0 && stack.depth() <= open.byDepth.size()) {
                    open.byDepth.get(stack.depth() - 1).hasGap = true;
                }
                sink.gap(
                        step.task,
                        open.thread,
                        stack.cpu(),
                        Math.max(open.time, step.time),
                        stack.instructions(),
                        step.gap());
            }
        }
        stacks.finish();
    }

    @Override
    public void entered(CallStack stack, FrameChange how) {
        OpenCalls open = advance(stack);
        int depth = stack.depth() - 1;
        if (depth == open.byDepth.size()) {
            open.byDepth.add(new Call(stack.task(), stack.top().function));
        }
        Call call = open.byDepth.get(depth);
        call.task = stack.task();
        call.thread = open.thread;
        call.function = stack.top().function;
        call.depth = depth;
        call.start = open.time;
        call.position = open.position;
        call.entry = how;
        call.coroutine = stack.coroutine();
        call.cpu = stack.cpu();
        call.via = stack.top().via;
        call.untraced = 0;
        call.offCpu = 0;
        call.hasGap = false;
        call.hasInferredSwitch = false;
        call.isTaskInDoubt = stack.breaks.isTaskInDoubt;
        sink.began(call);
    }

    @Override
    public void leaving(CallStack stack, FrameChange how) {
        OpenCalls open = advance(stack);
        Call call = open.byDepth.get(stack.depth() - 1);
        call.end = open.time;
        call.instructions = open.position - call.position;
        call.cycles = stack.shownCycles();
        call.exit = how;
        if (stack.depth() > 1) {
            Call caller = open.byDepth.get(stack.depth() - 2);
            caller.untraced += call.untraced;
            caller.offCpu += call.offCpu;
            caller.hasGap |= call.hasGap;
            caller.hasInferredSwitch |= call.hasInferredSwitch;
        }
        sink.finished(call);
    }

    @Override
    public void wasAway(CallStack stack, Away why, long duration, boolean isInferred) {
        Call call = callsOf(stack).byDepth.get(stack.depth() - 1);
        call.offCpu += why.isSwitch() ? duration : 0;
        call.untraced += why.isSwitch() ? 0 : duration;
        call.hasInferredSwitch |= isInferred;
    }

    /** A thread that moves to another CPU can seem to go back in time. */
    private OpenCalls advance(CallStack stack) {
        OpenCalls open = callsOf(stack);
        open.time = Math.max(open.time, stack.time());
        open.position = Math.max(open.position, stack.instructions());
        return open;
    }

    private OpenCalls callsOf(CallStack stack) {
        if (stack != lastStack) {
            lastStack = stack;
            lastCalls = threads.computeIfAbsent(stack, added -> new OpenCalls(added.key()));
        }
        return lastCalls;
    }
}
