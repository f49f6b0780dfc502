package dev.pugmark.trace.calls;

import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Step;
import it.unimi.dsi.fastutil.ints.IntArrays;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/** Measures each call of the wanted function, with what it calls or jumps to. */
public final class Durations implements CallStack.Observer {
    /** What a call took. The time and the cycles are 0 if the trace has none. */
    public record Cost(long time, long cycles, long instructions) implements Comparable<Cost> {
        public static final Cost NOTHING = new Cost(0, 0, 0);

        static Cost soFar(CallStack stack) {
            return new Cost(stack.time(), stack.cycles(), stack.instructions());
        }

        public Cost plus(Cost other) {
            return new Cost(time + other.time, cycles + other.cycles, instructions + other.instructions);
        }

        public Cost minus(Cost other) {
            return new Cost(time - other.time, cycles - other.cycles, instructions - other.instructions);
        }

        /** A trace's clock can stand still over many calls, which the finer measures then order. */
        @Override
        public int compareTo(Cost other) {
            return time != other.time
                    ? Long.compare(time, other.time)
                    : cycles != other.cycles
                            ? Long.compare(cycles, other.cycles)
                            : Long.compare(instructions, other.instructions);
        }
    }

    private static final class Open {
        long number;
        Cost start = Cost.NOTHING;
        boolean isRunning;
        boolean isComplete;
        boolean hasJumped;
    }

    // A call's numbers, side by side in one list.
    private static final int NUMBER = 0;
    private static final int TIME = 1;
    private static final int CYCLES = 2;
    private static final int INSTRUCTIONS = 3;
    private static final int WIDTH = 4;

    private final CallStacks stacks;
    private final IdentityHashMap<CallStack, Open> open = new IdentityHashMap<>();
    private final LongArrayList complete = new LongArrayList();
    private final Map<Long, Cost> incomplete = new LinkedHashMap<>();
    private int[] order = {};
    private long longestFrame;
    private long numberOfLongestFrame;

    public Durations(String function) {
        stacks = new CallStacks(this, new WantedFunction(function, _ -> true));
    }

    /** Takes in a step that the flow leaves out. */
    public void skip(Step step) {
        stacks.skip(step);
    }

    public void read(Flow flow) {
        for (Step step; (step = flow.next()) != null; ) {
            CallStack stack = stacks.show(step);
            if (step.mark == Mark.GAP && open.containsKey(stack)) {
                open.get(stack).isComplete = false;
            }
        }
        stacks.finish();
        order = new int[complete.size() / WIDTH];
        Arrays.setAll(order, index -> index);
        IntArrays.mergeSort(order, (one, other) -> costOf(other).compareTo(costOf(one)));
    }

    /** Of the calls that were seen whole. */
    public int count() {
        return order.length;
    }

    /** Rank 0 is the slowest of those. */
    public Cost cost(int rank) {
        return costOf(order[rank]);
    }

    public long number(int rank) {
        return complete.getLong(order[rank] * WIDTH + NUMBER);
    }

    /** The rank of the call that is slower than, or as slow as, a percentage of all. */
    public int rankAt(int percent) {
        return count() - Math.max(1, Math.toIntExact(Math.ceilDiv((long) count() * percent, 100)));
    }

    /** By their numbers, what was seen of the other calls. */
    public Map<Long, Cost> incomplete() {
        return incomplete;
    }

    /** The number of the slowest call, if each is taken to end where it jumps to another function; 0 if none took time. */
    public long slowestBeforeJumps() {
        return numberOfLongestFrame;
    }

    /** The time of that call, up to its first jump. */
    public long timeBeforeJumps() {
        return longestFrame;
    }

    private Cost costOf(int index) {
        int at = index * WIDTH;
        return new Cost(
                complete.getLong(at + TIME), complete.getLong(at + CYCLES), complete.getLong(at + INSTRUCTIONS));
    }

    @Override
    public void entered(CallStack stack, FrameChange how) {
        if (stack.wantedDepth() == stack.depth() - 1) {
            Open call = open.computeIfAbsent(stack, _ -> new Open());
            if (!call.isRunning) {
                call.number = stack.wantedNumber();
                call.start = Cost.soFar(stack);
                call.isRunning = true;
                call.hasJumped = false;
                call.isComplete = how.isSeen();
            }
        }
    }

    @Override
    public void leaving(CallStack stack, FrameChange how) {
        Open call = stack.wantedDepth() == stack.depth() - 1 ? open.get(stack) : null;
        if (call == null) {
            return;
        }
        Cost cost = Cost.soFar(stack).minus(call.start);
        long time = call.start.time == 0 ? 0 : Math.max(0, cost.time);
        if (call.isComplete && how.isSeen() && !call.hasJumped && time > longestFrame) {
            longestFrame = time;
            numberOfLongestFrame = call.number;
        }
        call.hasJumped = true;
        call.isRunning = how == FrameChange.TAIL;
        if (call.isRunning) {
            return;
        } else if (call.isComplete && how.isSeen()) {
            complete.addElements(complete.size(), new long[] {call.number, time, cost.cycles, cost.instructions});
        } else {
            incomplete.merge(call.number, new Cost(time, cost.cycles, cost.instructions), Cost::plus);
        }
    }
}
