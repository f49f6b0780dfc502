package dev.pugmark.trace.etm;

import dev.pugmark.machine.state.Guest;
import dev.pugmark.machine.state.Task;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Code;
import dev.pugmark.trace.flow.FlowBatch;
import dev.pugmark.trace.flow.Gap;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Owner;
import dev.pugmark.trace.flow.RecentCode;
import dev.pugmark.trace.flow.Trace;
import dev.pugmark.trace.flow.TraceEvent;
import org.jspecify.annotations.Nullable;

/**
 * Where a decoder writes. The trace tells where a branch or an exception went only later, and whether tracing stopped
 * there later still, so the last entries of the batch stay open until then.
 */
final class Output {
    private static final int NO_MARK = -1;

    final boolean onlyCounts;
    final boolean listsRanges;

    /** Null unless the packets are listed too. */
    final @Nullable NotedElements noted;

    FlowBatch batch;
    /** Of the element that is being decoded. */
    long offset;

    private final EtmSegment segment;
    private final Attribution attribution;
    private final RecentCode code = new RecentCode();
    private @Nullable ArmContext context;
    private long contextOffset;
    private @Nullable Owner owner;
    private long time;
    private long ownersTime;
    private boolean isRunning;
    private boolean isAtSeam;
    private boolean awaitsTarget;
    private int openInterrupt = NO_MARK;

    @SuppressWarnings("NullAway.Init") // The decoder sets the batch before it reads a packet.
    Output(EtmSegment segment, EtmStream.Setup setup, long time) {
        Trace.Depth depth = setup.depth();
        noted = depth == Trace.Depth.PACKETS ? new NotedElements(setup.config()) : null;
        this.segment = segment;
        this.time = time;
        ownersTime = time;
        attribution = segment.owners().get();
        onlyCounts = depth == Trace.Depth.COUNT;
        listsRanges = depth == Trace.Depth.RANGES;
    }

    boolean isRunning() {
        return isRunning;
    }

    @Nullable
    ArmContext context() {
        return context;
    }

    Code codeAt(long address) {
        return code.at(address);
    }

    boolean ownerRestsOnTime() {
        return attribution.restsOnTime();
    }

    /** Whether the batch may be handed on. */
    boolean isSettled() {
        return !awaitsTarget && openInterrupt == NO_MARK;
    }

    void settle() {
        awaitsTarget = false;
        openInterrupt = NO_MARK;
    }

    /** What was written so far belongs to the chunk before, which may or may not be running. */
    void takeOver() {
        batch.clear();
        if (noted != null) {
            noted.notes.clear();
        }
        settle();
        isRunning = false;
        isAtSeam = true;
        if (owner != null && context != null) {
            batch.mark(Mark.OWNER, context.level() + 1, 0, owner.task());
        }
    }

    void add(Block block, long target) {
        if (onlyCounts) {
            batch.addCount(block, block.count);
        } else {
            flushPackets();
            batch.add(block, target);
        }
    }

    /** The block that is added next takes the next atom. */
    void useAtom() {
        if (noted != null) {
            noted.useAtom(batch);
        }
    }

    private void flushPackets() {
        if (noted != null) {
            noted.flushOthers(batch);
        }
    }

    /** The block that was added last has branched, to a place that {@link #arriveAt} may give. */
    void leaveTargetOpen() {
        batch.amendTarget(FlowBatch.UNKNOWN);
        awaitsTarget = true;
    }

    void interrupt(long from) {
        if (isRunning) {
            flushPackets();
            batch.mark(Mark.INTERRUPT, from, 0, null);
            openInterrupt = batch.lastMark();
        }
    }

    void arriveAt(long address) {
        if (awaitsTarget) {
            batch.amendTarget(address);
        }
        if (openInterrupt != NO_MARK) {
            batch.amendMark(openInterrupt, Mark.INTERRUPT, address);
        }
        settle();
    }

    void begin(long address) {
        flushPackets();
        batch.mark(isAtSeam ? Mark.SYNC : Mark.BEGIN, address, segment.origin() + offset, null);
        isRunning = true;
        isAtSeam = false;
    }

    void end() {
        if (openInterrupt != NO_MARK) {
            batch.amendMark(openInterrupt, Mark.INTERRUPTED_END, 0);
        } else if (isRunning) {
            batch.mark(Mark.END, 0, 0, null);
        }
        settle();
        isRunning = false;
    }

    void gap(Gap.Cause cause, long address, @Nullable Code at, @Nullable Block block, String detail) {
        flushPackets();
        batch.mark(Mark.GAP, 0, 0, new Gap(cause, segment.origin() + offset, address, at, block, detail));
        settle();
        isRunning = false;
        isAtSeam = false;
    }

    void event(TraceEvent.Kind kind, long address, long payload, String description) {
        batch.mark(Mark.EVENT, 0, 0, new TraceEvent(kind, address, payload, description));
    }

    void announceRange(long end, boolean isExecuted, String label) {
        if (listsRanges) {
            batch.mark(Mark.RANGE, end, isExecuted ? 1 : 0, label);
        }
    }

    void note(String line) {
        batch.mark(Mark.NOTE, 0, 0, line);
    }

    void setContext(ArmContext given) {
        context = given.after(context);
        contextOffset = offset;
        Task task = findOwner(context);
        if (listsRanges) {
            Guest guest = task.guest();
            note("context " + context.describe()
                    + (task.tid() == -1 ? "" : " tid=" + Integer.toUnsignedString(task.tid()))
                    + (guest == null
                            ? ""
                            : " guest=" + (guest.pid() == -1 ? "-" : Integer.toUnsignedString(guest.pid()))));
        }
    }

    void addCycles(long cycles) {
        batch.stampLastBlock(time, cycles);
    }

    /** Returns whether the code may have changed. */
    boolean setTime(long newTime) {
        time = newTime;
        batch.stampLastBlock(time, 0);
        return expectTime(newTime);
    }

    /** What runs next is known to be no earlier. Returns whether the code may have changed. */
    boolean expectTime(long newTime) {
        ownersTime = Math.max(ownersTime, newTime);
        if (context == null || owner == null || ownersTime < owner.until()) {
            return false;
        }
        findOwner(context);
        return true;
    }

    private Task findOwner(ArmContext now) {
        Owner next = attribution.ownerOf(now, contextOffset, ownersTime);
        if (owner != null && (owner.task().guest() == null) != (next.task().guest() == null)) {
            // Host and guest each have their own calls, which stand still while the other runs.
            end();
        }
        owner = next;
        code.use(next.code());
        batch.mark(Mark.OWNER, now.level() + 1, 0, next.task());
        return next.task();
    }
}
