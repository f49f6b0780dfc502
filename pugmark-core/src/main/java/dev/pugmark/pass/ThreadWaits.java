package dev.pugmark.pass;

import dev.pugmark.machine.state.Task;
import dev.pugmark.recording.perfdata.WaitNotes;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Makes waits of one thread's spans, and gives each the stack that was seen in it. */
final class ThreadWaits {
    private final Consumer<Wait> sink;
    private final boolean isByTimer;

    private final MissedWaits missed;
    private @Nullable HeldSample stack;
    private WaitNotes.@Nullable Look look;
    private Wait.@Nullable Waker waker;

    /** Time on a CPU that no sample stands for yet, and the moment up to which that is counted. */
    private long unsampled;

    private long countedUntil;
    private @Nullable Task lastTask;

    /** {@code isByTimer} is whether the switches are estimates, and each sample's period is time that was used. */
    ThreadWaits(Consumer<Wait> sink, boolean isByTimer) {
        this.isByTimer = isByTimer;
        this.sink = sink;
        missed = new MissedWaits(sink, isByTimer);
    }

    /** Of the wait that the thread is in, or is just entering. */
    void saw(HeldSample sample, WaitNotes.@Nullable Look seen) {
        if (look == null) {
            stack = sample;
            look = seen;
        }
    }

    boolean hasLook() {
        return look != null;
    }

    void wokenBy(Wait.Waker first) {
        waker = waker == null ? first : waker;
    }

    /** {@code hasLooks} is whether stacks come from looks, and not with each switch. */
    void take(CpuSpans.Span span, boolean hasLooks) {
        lastTask = span.task();
        // A record that came late ends its span before the time that is already counted.
        long start = Math.clamp(countedUntil, span.start(), span.end());
        countedUntil = Math.max(countedUntil, span.end());
        switch (span.state()) {
            case RUNNING -> {
                unsampled += span.end() - start;
                waker = null;
                return;
            }
            case UNKNOWN -> emit(span, Wait.State.UNKNOWN, start, span.end(), null);
            case STARTING, PREEMPTED -> emit(span, Wait.State.RUNNABLE, start, span.end(), stack);
            case OFF -> takeBlocked(span, start, hasLooks);
        }
        stack = null;
        look = null;
        waker = null;
    }

    /** Gives the part of a wait that has passed, while it goes on. */
    void takeSoFar(CpuSpans.Span span, long now) {
        long start = Math.max(span.start(), countedUntil);
        if (span.state() == CpuSpans.State.OFF && waker == null && start < now) {
            emit(span, Wait.State.BLOCKED, start, now, stack);
            countedUntil = now;
        }
    }

    /**
     * The nanoseconds that a sample of the CPU stands for.
     *
     * @param since when the thread came on the CPU
     * @param interval the usual time between samples; 0 if there is none
     */
    long weigh(Task task, long since, long time, long interval) {
        lastTask = task;
        unsampled += Math.max(0, time - Math.max(since, countedUntil));
        countedUntil = time;
        long weight = interval == 0 ? unsampled : isByTimer ? interval : Math.min(unsampled, interval);
        unsampled -= weight;
        if (unsampled > 2 * interval && !isByTimer) {
            giveUnsampled(unsampled - interval);
        }
        return weight;
    }

    void finish() {
        missed.finish();
        giveUnsampled(unsampled);
    }

    private void takeBlocked(CpuSpans.Span span, long start, boolean hasLooks) {
        Wait.Waker by = waker;
        long woken = by == null ? span.end() : Math.clamp(by.time(), start, span.end());
        Wait wait = new Wait(span.task(), Wait.State.BLOCKED, start, woken, stack, look, span.isAssumed(), by);
        if (hasLooks) {
            missed.add(wait);
        } else {
            sink.accept(wait);
        }
        emit(span, Wait.State.RUNNABLE, woken, span.end(), stack);
    }

    private void emit(CpuSpans.Span span, Wait.State state, long start, long end, @Nullable HeldSample seen) {
        if (end > start) {
            sink.accept(
                    new Wait(span.task(), state, start, end, seen, seen == null ? null : look, span.isAssumed(), null));
        }
    }

    private void giveUnsampled(long amount) {
        if (amount > 0 && lastTask != null) {
            unsampled -= amount;
            sink.accept(new Wait(
                    lastTask, Wait.State.RUNNING, countedUntil - amount, countedUntil, null, null, false, null));
        }
    }
}
