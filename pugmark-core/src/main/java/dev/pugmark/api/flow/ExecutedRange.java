package dev.pugmark.api.flow;

import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.state.Guest;
import dev.pugmark.machine.state.Task;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.FlowBatch;
import dev.pugmark.trace.flow.Step;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Instructions that ran one after the other, with no branch before the last. Immutable. */
public final class ExecutedRange {
    private final Block block;
    private final long target;
    private final Task task;
    private final int cpu;
    private final int level;
    private final long time;
    private final boolean followsGap;

    ExecutedRange(Step run, int index, boolean followsGap) {
        this.block = run.blocks[index];
        this.target = run.targets[index];
        this.task = run.task;
        this.cpu = run.stream.cpu();
        this.time = run.time;
        this.level = run.level;
        this.followsGap = followsGap;
    }

    /** {@return the address of the first instruction} */
    public long start() {
        return block.start;
    }

    /** {@return the address after the last instruction} */
    public long end() {
        return block.end;
    }

    /** {@return how many instructions there are} */
    public int instructions() {
        return block.count;
    }

    /** {@return the address of each instruction} */
    public LongStream addresses() {
        return IntStream.range(0, block.count).mapToLong(block::address);
    }

    /** {@return where the last instruction branched to; empty if it did not, or the trace does not say} */
    public OptionalLong target() {
        return target == FlowBatch.NOT_TAKEN || target == FlowBatch.UNKNOWN
                ? OptionalLong.empty()
                : OptionalLong.of(target);
    }

    /** {@return the demangled name of the function that it starts in, if that has one} */
    public Optional<String> function() {
        return Optional.ofNullable(block.firstLocation().symbol()).map(Symbol::name);
    }

    /** {@return the path of the binary, as it was recorded or given} */
    public String binary() {
        return block.code.image().path();
    }

    /** {@return the process, or -1 if it is not known} */
    public int pid() {
        return task.pid();
    }

    /** {@return the thread, or -1 if it is not known} */
    public int tid() {
        return task.tid();
    }

    /** {@return whether it ran inside a virtual machine; {@link #pid} and {@link #tid} are then the host's, which run that} */
    public boolean isInGuest() {
        return task.guest() != null;
    }

    /** {@return the process as its guest knows it; empty outside a guest, or if it was not traced} */
    public OptionalInt guestPid() {
        Guest guest = task.guest();
        return guest == null || guest.pid() == -1 ? OptionalInt.empty() : OptionalInt.of(guest.pid());
    }

    /** {@return Arm's exception level, from 0 to 3; empty on other processors} */
    public OptionalInt exceptionLevel() {
        return level < 0 ? OptionalInt.empty() : OptionalInt.of(level);
    }

    /** {@return the CPU; empty in a trace that follows a thread} */
    public OptionalInt cpu() {
        return cpu < 0 ? OptionalInt.empty() : OptionalInt.of(cpu);
    }

    /** {@return the trace's last time stamp at or before the last instruction, in nanoseconds; 0 if it has none} */
    public long time() {
        return time;
    }

    /** {@return whether instructions of this CPU or thread are missing just before it} */
    public boolean followsGap() {
        return followsGap;
    }

    @Override
    public String toString() {
        return Long.toHexString(start()) + "-" + Long.toHexString(end());
    }
}
