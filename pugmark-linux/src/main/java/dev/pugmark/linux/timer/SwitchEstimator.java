package dev.pugmark.linux.timer;

import dev.pugmark.linux.host.CpuTime;
import dev.pugmark.recording.records.Misc;

/**
 * Makes up one thread's switches between two visits, so that its times running, waiting for a CPU and blocked are those
 * that the scheduler has summed. Their order between the visits is not known.
 */
final class SwitchEstimator {
    /** Shorter waits for a CPU are added up first. */
    private static final long SHORTEST_PREEMPTION = 1_000_000;

    /** The sums of a running thread lag, so they may not fit between two visits. This much is carried on. */
    private static final long MOST_CARRIED = 200_000_000;

    /** Gets the {@link Misc} bits of a SWITCH record, and its time. */
    interface Sink {
        void switched(int misc, long time);
    }

    private final Sink sink;
    private long knownUntil;

    /** The time on a CPU that the switches so far amount to. */
    private long ran;

    private long waited;
    private boolean isBlocked;

    /** Begins with the thread on a CPU at {@code time}. */
    SwitchEstimator(Sink sink, long time, CpuTime used) {
        this.sink = sink;
        ran = used.ran();
        waited = used.waited();
        emit(0, time);
    }

    boolean isBlocked() {
        return isBlocked;
    }

    /** Nothing is to be made up before this time. */
    void skipTo(long time) {
        ran += isBlocked ? 0 : Math.max(0, time - knownUntil);
        knownUntil = Math.max(knownUntil, time);
    }

    /** {@code blocks} is how often the thread has blocked since the last call. */
    void advance(long now, CpuTime used, long blocks, boolean isBlockedNow) {
        long gap = Math.max(0, now - knownUntil);
        boolean hasSlept = isBlocked || blocks > 0;
        long running = Math.clamp(used.ran() - ran, 0, gap);
        long delay = Math.max(0, used.waited() - waited);
        // Without a sleep, the rest was taken by other threads, by our stops or by a hypervisor.
        long runnable = hasSlept ? Math.min(delay, gap - running) : delay > 0 ? gap - running : 0;
        runnable = runnable < SHORTEST_PREEMPTION ? 0 : runnable;
        ran = Math.clamp(
                ran + (hasSlept ? running : gap - runnable), used.ran() - MOST_CARRIED, used.ran() + MOST_CARRIED);
        waited = hasSlept ? Math.max(waited + runnable, used.waited() - 4 * SHORTEST_PREEMPTION) : used.waited();

        // Otherwise the last wait begins only now: it must not get the stack of one that came before it.
        boolean sleptLast = !isBlocked && isBlockedNow && blocks <= 1;
        long asleep = hasSlept && !sleptLast ? gap - running - runnable : 0;
        long at = knownUntil;
        if (asleep > 0 && !isBlocked) {
            emit(Misc.SWITCH_OUT, at);
        }
        at += asleep;
        if (asleep > 0 || isBlocked) {
            emit(0, at);
        }
        if (runnable > 0) {
            emit(Misc.SWITCH_OUT | Misc.SWITCH_OUT_PREEMPT, at);
            emit(0, at + runnable);
        }
        if (isBlockedNow) {
            emit(Misc.SWITCH_OUT, sleptLast ? at + runnable + running : now);
        }
        isBlocked = isBlockedNow;
        knownUntil = Math.max(knownUntil, now);
    }

    /** As {@link #advance}, for a thread that has not slept and is waiting for a CPU, which its sums show only later. */
    void advanceWhileWaiting(long now, CpuTime used) {
        waited = Math.min(waited, used.waited() - 1);
        advance(now, used, 0, false);
    }

    /** A thread ends on a CPU. Gives the time of its end. */
    long end(long now) {
        if (isBlocked) {
            emit(0, now);
        }
        return after(now);
    }

    /** A time, {@code now} or just later, that follows all its switches. */
    long after(long now) {
        knownUntil = Math.max(knownUntil, now) + 1;
        return knownUntil;
    }

    private void emit(int misc, long time) {
        sink.switched(misc, after(time));
    }
}
