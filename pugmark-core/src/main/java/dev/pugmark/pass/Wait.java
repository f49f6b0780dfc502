package dev.pugmark.pass;

import dev.pugmark.machine.state.Task;
import dev.pugmark.recording.perfdata.WaitNotes;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A stretch of a thread's time, in nanoseconds, in which no sample of the CPU can fall.
 *
 * @param stack where the thread stood; null if that was not seen
 * @param isEstimated whether its end was not recorded, or it is one of many short waits and has the stack of a sample of them
 */
public record Wait(
        Task task,
        Wait.State state,
        long start,
        long end,
        @Nullable HeldSample stack,
        WaitNotes.@Nullable Look look,
        boolean isEstimated,
        @Nullable Waker waker) {
    /** Why the thread was not sampled. The marker stands in for a stack that was not seen. */
    public enum State {
        BLOCKED("[blocked, stack not seen]"),
        /** It was ready to run, and had no CPU. */
        RUNNABLE("[waiting for a CPU]"),
        UNKNOWN("[unknown, switches lost]"),
        /** Only in wall time: it ran, mostly in a kernel that may not be sampled. */
        RUNNING("[running, not sampled]");

        private final String marker;

        State(String marker) {
            this.marker = marker;
        }

        public String marker() {
            return marker;
        }

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** What ended a wait: a thread, or an interrupt that came while it ran. */
    public record Waker(
            long time,
            int tid,
            boolean isInterrupt,
            @Nullable HeldSample stack) {}

    public long duration() {
        return end - start;
    }

    /** Empty if it is not known. */
    public String systemCall() {
        return look == null ? "" : look.systemCall();
    }

    /** A kind such as futex, pipe, socket, file, child or timer, and maybe which; empty if it is not known. */
    public String waitsOn() {
        return look == null ? "" : look.waitsOn();
    }

    /** The thread that ended it; -1 if an interrupt did, or that is not known. */
    public int wakerTid() {
        return waker == null || waker.isInterrupt() ? -1 : waker.tid();
    }

    Wait during(long from, long to) {
        return from == start && to == end ? this : new Wait(task, state, from, to, stack, look, isEstimated, waker);
    }

    Wait like(Wait seen) {
        return new Wait(task, state, start, end, seen.stack, seen.look, true, waker);
    }
}
