package dev.pugmark.trace.samples;

import static java.util.Objects.requireNonNull;

import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.Task;
import dev.pugmark.trace.calls.CallFrame;
import dev.pugmark.trace.calls.CallStack;
import dev.pugmark.trace.calls.CallStacks;
import dev.pugmark.trace.calls.FrameChange;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.Step;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Counts how often each block ran under each stack, which is no work for each instruction. Every so often, each
 * instruction of each pair becomes one sample that stands for all of its executions.
 */
final class ExactCounts implements SampleSource, CallStack.Observer {
    /** Counts are given out at each multiple of this time, so that a report by time stays right. */
    private static final long WINDOW_NANOSECONDS = 10_000_000;

    private static final int MAX_TALLIES = 1 << 18;

    /** A stack, as the chain of its calls. */
    private static final class Node {
        final @Nullable Node caller;
        final Location function;
        final Location site;
        final long siteAddress;
        final long returnAddress;
        final int depth;
        final boolean hasLostCallers;
        final Map<Location, Node> callees = new LinkedHashMap<>(2);

        @Nullable
        Map<Location, Node> thunks;

        /** The last of the callees that was asked for, and its site. */
        @Nullable
        Node lastCallee;

        @Nullable
        Location lastSite;

        /** Stands for a thunk, which a block of the caller's function has branched to. */
        Node(Node caller, Block beforeThunk) {
            this.caller = caller;
            hasLostCallers = caller.hasLostCallers;
            site = beforeThunk.lastLocation();
            function = site;
            siteAddress = beforeThunk.last;
            returnAddress = beforeThunk.end;
            depth = caller.depth + 1;
        }

        Node(@Nullable Node caller, CallFrame frame, boolean hasLostCallers) {
            this.caller = caller;
            this.hasLostCallers = hasLostCallers;
            function = frame.function;
            site = frame.site;
            siteAddress = frame.siteAddress;
            returnAddress = frame.returnAddress;
            depth = caller == null ? 0 : caller.depth + 1;
        }
    }

    private static final class Tally {
        final Node node;
        final Block block;
        final Task task;
        final int cpu;
        final long time;
        final int part;
        /** 0 once it has been given out. */
        long count;

        @Nullable
        Tally next;

        Tally(Node node, Block block, Step step, int part) {
            this.part = part;
            this.node = node;
            this.block = block;
            task = step.task;
            cpu = step.stream.cpu();
            time = step.time;
        }

        @SuppressWarnings("ReferenceEquality") // Only saves work.
        boolean takes(Node other, Task otherTask, int otherCpu, int otherPart) {
            return node == other
                    && count != 0
                    && ((task == otherTask && cpu == otherCpu && part == otherPart)
                            || isFor(other, otherTask, otherCpu, otherPart));
        }

        boolean isFor(Node other, Task otherTask, int otherCpu, int otherPart) {
            return node == other
                    && part == otherPart
                    && task.tid() == otherTask.tid()
                    && cpu == otherCpu
                    && task.comm().equals(otherTask.comm());
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Tally tally
                    && block == tally.block
                    && isFor(tally.node, tally.task, tally.cpu, tally.part);
        }

        @Override
        public int hashCode() {
            return (node.hashCode() * 31 + Long.hashCode(block.start)) * 31 + task.tid() + part * 0x9e3779b9;
        }
    }

    private final Flow flow;
    private final CallStacks stacks = new CallStacks(this, null);
    private final @Nullable Node[] roots = new Node[2];
    private final Map<Tally, Tally> tallies = new LinkedHashMap<>();
    private Iterator<Tally> leaving = Collections.emptyIterator();
    /** Read, but not counted yet. */
    private @Nullable Step held;

    private boolean hasEnded;

    private final long windowLength;

    private final Parts parts;
    private int part;
    private long partEnd;

    ExactCounts(Flow flow, Itrace itrace) {
        windowLength = itrace.periodIsTime() ? itrace.period() : WINDOW_NANOSECONDS;
        this.flow = flow;
        parts = itrace.parts();
    }

    @Override
    public void skip(Step step) {
        stacks.skip(step);
    }

    @Override
    public boolean fill(SampleBuffer buffer) {
        while (!buffer.isFull()) {
            if (leaving.hasNext()) {
                giveOut(leaving.next(), buffer);
            } else if (hasEnded) {
                return false;
            } else {
                tallies.clear();
                countWindow();
                leaving = tallies.keySet().iterator();
            }
        }
        return true;
    }

    private void countWindow() {
        Step step = held != null ? held : flow.next();
        long window = step == null ? 0 : step.time / windowLength;
        for (; step != null && step.time / windowLength <= window && tallies.size() < MAX_TALLIES; step = flow.next()) {
            CallStack stack = stacks.of(step);
            if (step.mark == null) {
                count(step, stack);
            } else {
                stack.mark(step);
            }
        }
        held = step;
        hasEnded = step == null;
    }

    private void count(Step run, CallStack first) {
        CallStack stack = first;
        Tally previous = null;
        int cpu = run.stream.cpu();
        partEnd = parts.isEmpty() ? Long.MAX_VALUE : 0;
        for (int i = run.from; i < run.to; i++) {
            Block block = run.blocks[i];
            CallStack before = stack;
            stack = stack.arrive(run, i);
            stack.show();
            if (stack.instructions() >= partEnd || stack != before) {
                part = parts.at(stack.key(), stack.instructions());
                partEnd = parts.endAt(stack.key(), stack.instructions());
            }
            CallFrame top = stack.top();
            Block beforeThunk = top.beforeThunk();
            Node node = (Node) requireNonNull(top.label);
            node = beforeThunk == null ? node : thunkUnder(node, beforeThunk);
            Tally tally = block.memo instanceof Tally last && last.takes(node, run.task, cpu, part) ? last : null;
            if (tally == null) {
                tally = tallyOf(node, block, run, previous);
                block.memo = tally;
            }
            tally.count++;
            previous = tally;
        }
    }

    /** A block that runs under several stacks is mostly reached, under each, from where it was the last time. */
    private Tally tallyOf(Node node, Block block, Step run, @Nullable Tally previous) {
        Tally tally = previous == null ? null : previous.next;
        if (tally == null || tally.block != block || !tally.takes(node, run.task, run.stream.cpu(), part)) {
            tally = tallies.computeIfAbsent(new Tally(node, block, run, part), added -> added);
            if (previous != null) {
                previous.next = tally;
            }
        }
        return tally;
    }

    /** A thunk has no frame, but its instructions count under the function that went there. */
    private static Node thunkUnder(Node caller, Block before) {
        if (caller.thunks == null) {
            caller.thunks = new HashMap<>(2);
        }
        Node node = caller.thunks.get(before.lastLocation());
        if (node == null) {
            node = new Node(caller, before);
            caller.thunks.put(node.site, node);
        }
        return node;
    }

    private static void giveOut(Tally tally, SampleBuffer buffer) {
        Block block = tally.block;
        long address = block.start;
        for (int i = 0; i < block.count; address += block.length(i++)) {
            TraceSample sample = buffer.add(TraceSample.Kind.INSTRUCTION, tally.task, tally.cpu, tally.time, address);
            sample.block = block;
            sample.period = tally.count;
            sample.isSum = true;
            sample.part = tally.part;
            sample.hasLostCallers = tally.node.hasLostCallers;
            sample.reserveCallers(tally.node.depth);
            for (Node node = tally.node; node.caller != null; node = node.caller) {
                sample.addCaller(node.site, node.siteAddress, node.returnAddress);
            }
            buffer.countFrames(tally.node.depth);
        }
        tally.count = 0;
        tally.next = null;
    }

    @Override
    public void entered(CallStack stack, FrameChange how) {
        CallFrame frame = stack.top();
        if (stack.depth() == 1) {
            int index = stack.hasLostCallers() ? 1 : 0;
            roots[index] = roots[index] != null ? roots[index] : new Node(null, frame, stack.hasLostCallers());
            frame.label = roots[index];
            return;
        }
        Node caller = (Node) requireNonNull(stack.frame(stack.depth() - 2).label);
        Node node = caller.lastSite == frame.site ? caller.lastCallee : caller.callees.get(frame.site);
        if (node == null) {
            node = recursionLike(caller, frame);
            node = node != null ? node : new Node(caller, frame, caller.hasLostCallers);
            caller.callees.put(frame.site, node);
        }
        caller.lastSite = frame.site;
        caller.lastCallee = node;
        frame.label = node;
    }

    /**
     * A function that calls itself from two places has twice as many stacks at each depth, all with the same names. So
     * recursive calls from one function to another count as the first of them.
     */
    private static @Nullable Node recursionLike(Node caller, CallFrame frame) {

        Node outer = caller;
        while (outer.caller != null && !isSameFunction(outer.function, frame.function)) {
            outer = outer.caller;
        }
        Node first = null;
        for (Node other : outer.caller == null ? List.<Node>of() : caller.callees.values()) {
            if (isSameFunction(other.function, frame.function)
                    && other.site.symbol() == frame.site.symbol()
                    && other.site.inlined().equals(frame.site.inlined())) {
                first = other;
            }
        }
        return first;
    }

    private static boolean isSameFunction(Location one, Location other) {
        return one == other || (one.symbol() != null && one.symbol() == other.symbol());
    }

    @Override
    public void leaving(CallStack stack, FrameChange how) {}
}
