package dev.pugmark.linux.count;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.pugmark.linux.ring.ControlPage;
import dev.pugmark.linux.sys.CounterInstructions;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/** Reads one hardware counter in user mode, by the protocol of the event's mapped page. Only its own thread may. */
final class CounterPage {
    private static final int NO_ANCHOR = -1;
    /** Intel's topdown events all name this register, which holds a byte for each, as a share of the slots. */
    private static final int METRICS_INDEX = (1 << 29) + 1;

    private final MemorySegment page;
    private final CounterInstructions instructions;

    // Where the kernel does not export its clock, times are carried forward from the last system call. That holds for
    // as long as the page's sequence number stays, since the event has then been running throughout.
    private int anchorSequence = NO_ANCHOR;
    private int sequenceBeforeCall;
    private long anchorEnabled;
    private long anchorRunning;

    CounterPage(MemorySegment page, CounterInstructions instructions) {
        this.page = page;
        this.instructions = instructions;
    }

    /** Puts the count and the two times at {@code values[at]}; false if only a system call can tell them. */
    boolean read(long[] values, int at) {
        MemorySegment page = this.page;
        while (true) {
            int sequence = sequence();
            long capabilities = page.get(JAVA_LONG, ControlPage.CAPABILITIES);
            int index = page.get(JAVA_INT, ControlPage.INDEX);
            // With index 0 the event is off the hardware, or access is denied and the instruction would fault.
            if (index == 0 || index == METRICS_INDEX || (capabilities & ControlPage.CAN_READ_COUNTER) == 0) {
                return false;
            }
            if ((capabilities & ControlPage.HAS_TIME) != 0) {
                long elapsed = sinceUpdate(capabilities);
                values[at + CounterSet.ENABLED] = page.get(JAVA_LONG, ControlPage.TIME_ENABLED) + elapsed;
                values[at + CounterSet.RUNNING] = page.get(JAVA_LONG, ControlPage.TIME_RUNNING) + elapsed;
            } else if (sequence == anchorSequence) {
                long now = System.nanoTime();
                values[at + CounterSet.ENABLED] = anchorEnabled + now;
                values[at + CounterSet.RUNNING] = anchorRunning + now;
            } else {
                return false;
            }
            int unused = Long.SIZE - page.get(JAVA_SHORT, ControlPage.COUNTER_WIDTH);
            long offset = page.get(JAVA_LONG, ControlPage.OFFSET);
            values[at + CounterSet.VALUE] = offset + (instructions.counter(index - 1) << unused >> unused);
            VarHandle.acquireFence();
            if (page.get(JAVA_INT, ControlPage.LOCK) == sequence && (sequence & 1) == 0) {
                return true;
            }
        }
    }

    private int sequence() {
        int sequence = page.get(JAVA_INT, ControlPage.LOCK);
        VarHandle.acquireFence();
        return sequence;
    }

    /** Comes before the system call, so that a rescheduling at any moment until {@link #anchor} voids the anchor. */
    void beginAnchor() {
        sequenceBeforeCall = sequence();
    }

    /** Notes the times that a system call has just given. */
    void anchor(long enabled, long running) {
        long now = System.nanoTime();
        anchorSequence = sequenceBeforeCall;
        anchorEnabled = enabled - now;
        anchorRunning = running - now;
    }

    boolean isAllowed() {
        return (page.get(JAVA_LONG, ControlPage.CAPABILITIES) & ControlPage.CAN_READ_COUNTER) != 0;
    }

    boolean isMetric() {
        return page.get(JAVA_INT, ControlPage.INDEX) == METRICS_INDEX;
    }

    boolean hasCounter() {
        return page.get(JAVA_INT, ControlPage.INDEX) != 0;
    }

    /** The nanoseconds since the kernel last wrote the page. */
    private long sinceUpdate(long capabilities) {
        long cycles = instructions.cycles();
        if ((capabilities & ControlPage.HAS_SHORT_TIME) != 0) {
            long base = page.get(JAVA_LONG, ControlPage.TIME_CYCLES);
            cycles = base + ((cycles - base) & page.get(JAVA_LONG, ControlPage.TIME_MASK));
        }
        int shift = page.get(JAVA_SHORT, ControlPage.TIME_SHIFT);
        long multiplier = Integer.toUnsignedLong(page.get(JAVA_INT, ControlPage.TIME_MULT));
        long remainder = cycles & ((1L << shift) - 1);
        return page.get(JAVA_LONG, ControlPage.TIME_OFFSET)
                + (cycles >>> shift) * multiplier
                + ((remainder * multiplier) >>> shift);
    }
}
