package dev.pugmark.pass;

import static java.util.Objects.requireNonNull;

import dev.pugmark.machine.state.Machine;
import dev.pugmark.machine.state.MachineListener;
import dev.pugmark.machine.state.Task;
import dev.pugmark.recording.records.Misc;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What each thread did, for a timeline: its {@link CpuSpans}, with each wait cut in two at its wake-up. */
public final class ThreadStates {
    /** What a thread does during a span. */
    public enum State {
        RUNNING("on CPU"),
        PREEMPTED("off CPU, preempted"),
        /** It was woken or has just been made, and has no CPU yet. */
        READY("off CPU, ready"),
        /** Without a wake-up this lasts until the thread runs. */
        BLOCKED("off CPU"),
        UNKNOWN("unknown");

        private final String label;

        State(String label) {
            this.label = label;
        }

        public String label() {
            return label;
        }
    }

    /** {@code task} is null for an interrupt, as the thread that it came in had no part in it. */
    public record Waker(long time, @Nullable Task task) {}

    /**
     * A stretch of time in nanoseconds. A thread's spans come in order, and never overlap.
     *
     * @param cpu where it ran, or had last run; -1 if that was not recorded
     * @param note what is unsure about its ends; mostly empty
     * @param waker what ended it, if it is blocked and that was recorded
     */
    public record Span(
            Task task,
            State state,
            int cpu,
            long start,
            long end,
            String note,
            @Nullable Waker waker) {}

    private final SampleFilter filter;
    private final Consumer<Span> sink;
    private final CpuSpans spans = new CpuSpans(this::take);
    private final Int2ObjectOpenHashMap<Waker> wakers = new Int2ObjectOpenHashMap<>();
    private boolean hasWakeUps;

    /** Subscribes to the pass, and gives the spans that its filter chooses. */
    public ThreadStates(Pass pass, Consumer<Span> sink) {
        filter = pass.options().filter();
        this.sink = sink;
        pass.subscribe(spans).subscribe(new WakeUps());
    }

    public boolean hasSwitches() {
        return spans.hasSwitches();
    }

    public boolean hasWakeUps() {
        return hasWakeUps;
    }

    private void take(CpuSpans.Span span) {
        Waker waker = wakers.remove(span.task().tid());
        if (!filter.allows(span.task())
                || !(filter.cpus().isEmpty() || filter.cpus().contains(span.cpu()))) {
            return;
        }
        State state = switch (span.state()) {
            case RUNNING -> State.RUNNING;
            case PREEMPTED -> State.PREEMPTED;
            case STARTING -> State.READY;
            case OFF -> State.BLOCKED;
            case UNKNOWN -> State.UNKNOWN;
        };
        if (state == State.BLOCKED && waker != null) {
            long woken = Math.clamp(waker.time, span.start(), span.end());
            give(span, State.BLOCKED, span.start(), woken, waker);
            give(span, State.READY, woken, span.end(), null);
        } else {
            give(span, state, span.start(), span.end(), null);
        }
    }

    private void give(CpuSpans.Span whole, State state, long start, long end, @Nullable Waker waker) {
        if (start == end) {
            return;
        }
        for (SampleFilter.TimeRange part : filter.partsOf(start, end)) {
            boolean isCut = whole.isCut() || part.from() > start || part.to() < end;
            String note = whole.isAssumed() && waker == null
                    ? "its end was not recorded, and may be earlier"
                    : isCut ? "cut by the edge of the recording" : "";
            sink.accept(new Span(
                    whole.task(), state, whole.cpu(), part.from(), part.to(), note, part.to() == end ? waker : null));
        }
    }

    private final class WakeUps implements MachineListener {
        private @Nullable Machine machine;

        @Override
        public void began(Machine following) {
            machine = following;
        }

        @Override
        public void wokeUp(WakeUp wakeUp) {
            hasWakeUps = true;
            Moment at = wakeUp.at();
            Task task = wakeUp.isByInterrupt() || at.tid() <= 0
                    ? null
                    : requireNonNull(machine).task(at.pid(), at.tid(), Misc.KERNEL);
            wakers.putIfAbsent(wakeUp.wokenTid(), new Waker(at.time(), task));
        }
    }
}
