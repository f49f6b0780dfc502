package dev.pugmark.trace.flow;

import static java.util.Objects.requireNonNull;

import dev.pugmark.machine.state.Guest;
import dev.pugmark.machine.state.Task;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One step of a {@link Flow}: a run of blocks, or one mark. Reused from step to step. */
public final class Step {
    /** Above every thread id that Linux gives out. */
    private static final int FIRST_GUEST_KEY = 1 << 30;

    /** Below the keys of all CPUs' idle threads. */
    private static final int FIRST_UNNAMED_KEY = -(1 << 20);

    /** Null for a run of blocks. {@link Mark#TIME}, {@link Mark#TURN}, {@link Mark#OWNER} and {@link Mark#SYNC} never get this far. */
    public @Nullable Mark mark;

    public long first;
    public long second;
    public @Nullable Object detail;

    /** The run is {@code blocks[from]} to {@code blocks[to - 1]}; each went to its entry in {@code targets}. */
    public Block[] blocks = {};

    public long[] targets = {};
    public int from;
    public int to;
    public long instructions;
    /** Whether the last block of the run switched tracing off. */
    public boolean endsTrace;

    public Trace.Source stream;
    public Task task = Owner.NOBODY;
    /** Arm's exception level, from 0 to 3; -1 where the trace has none. */
    public int level = -1;
    /** In nanoseconds; 0 if the trace has no times. */
    public long time;
    /** The time that was last known before the last instruction of the run's first block. */
    public long earlierTime;
    /** Whether the time and the cycles were measured at the last instruction of the run's first block. */
    public boolean isTimed;
    /** The cycles that this stream has counted so far; 0 if it counts none. */
    public long cycles;
    /** Those that it had counted at its last run before this step, whichever thread that was of. */
    public long earlierCycles;

    /** Those that lead up to this mark, or belong to the run's first block. Empty but at {@link Trace.Depth#PACKETS}. */
    public List<PacketNote> packets = List.of();
    /** Tells apart the page tables that the CPU uses; 0 if the trace does not. */
    public long space;
    /** Where tracing begins or ends: all the time that records show the thread switched out until then. */
    public long offCpu;
    /** Null for a step that was kept. */
    public @Nullable Lookahead ahead;

    public Step(Trace.Source stream) {
        this.stream = stream;
    }

    /** Becomes a copy of a run, cut down to some of its blocks. */
    public void narrow(Step run, int newFrom, int newTo) {
        mark = null;
        blocks = run.blocks;
        targets = run.targets;
        from = newFrom;
        to = newTo;
        boolean isWhole = from == run.from && to == run.to;
        instructions = isWhole ? run.instructions : 0;
        for (int i = from; i < to && !isWhole; i++) {
            instructions += blocks[i].count;
        }
        endsTrace = run.endsTrace && to == run.to;
        stream = run.stream;
        task = run.task;
        level = run.level;
        time = run.time;
        earlierTime = from == run.from ? run.earlierTime : run.time;
        isTimed = run.isTimed && from == run.from;
        cycles = run.cycles;
        earlierCycles = run.earlierCycles;
        packets = from == run.from || run.mark != null ? run.packets : List.of();
        space = run.space;
        offCpu = run.offCpu;
        ahead = run.ahead;
    }

    /** A run of its own, which outlives this one: the block at {@code index}, or an end of it. */
    public Step single(int index, Block block) {
        Step copy = new Step(stream);
        copy.narrow(this, index, index + 1);
        copy.blocks = new Block[] {block};
        copy.targets = new long[] {targets[index]};
        copy.from = 0;
        copy.to = 1;
        copy.instructions = block.count;
        copy.ahead = null;
        return copy;
    }

    public Step copyOfMark() {
        Step copy = new Step(stream);
        copy.narrow(this, 0, 0);
        copy.blocks = new Block[0];
        copy.mark = mark;
        copy.first = first;
        copy.second = second;
        copy.detail = detail;
        return copy;
    }

    public Gap gap() {
        return (Gap) requireNonNull(detail);
    }

    public TraceEvent event() {
        return (TraceEvent) requireNonNull(detail);
    }

    /** Tells threads apart. Every CPU has an idle thread of id 0. Threads that are not known have -1, and inferred ones less. */
    public int threadKey() {
        Guest guest = task.guest();
        if (guest != null) {
            return FIRST_GUEST_KEY + guest.number();
        }
        int tid = task.tid();
        if (tid > 0) {
            return tid;
        }
        return tid == -1
                ? -2 - stream.cpu()
                : tid == 0 ? FIRST_UNNAMED_KEY / 2 - stream.cpu() : FIRST_UNNAMED_KEY + tid;
    }
}
