package dev.pugmark.pass;

import static java.util.Objects.requireNonNull;

import dev.pugmark.machine.state.Machine;
import dev.pugmark.machine.state.MachineListener;
import dev.pugmark.machine.state.Task;
import dev.pugmark.recording.records.Misc;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** When each thread was on a CPU and when it was not. Subscribed to a pass, it gives the spans that a filter chooses. */
public final class CpuSpans implements MachineListener {
    /** What a thread does during a span. */
    public enum State {
        RUNNING("on CPU"),
        /** It could have run. Kernels before 4.17 do not tell this from {@link #OFF}. */
        PREEMPTED("off CPU, preempted"),
        OFF("off CPU");

        private final String label;

        State(String label) {
            this.label = label;
        }

        public String label() {
            return label;
        }
    }

    /**
     * A stretch of time in nanoseconds. A thread's spans come in order, and never overlap.
     *
     * @param cpu where it ran, or had last run; -1 if that was not recorded
     * @param isCut whether it began before the first record of its thread, or went on after the last one
     */
    public record Span(Task task, State state, int cpu, long start, long end, boolean isCut) {}

    private final SampleFilter filter;
    private final Consumer<Span> sink;
    private @Nullable Machine machine;

    /** Those that ended before the first switch. Without any, a recording says nothing of when its threads ran. */
    private final List<Span> early = new ArrayList<>();

    private boolean hasSwitches;
    private boolean hasRecords;
    /** By thread, the span that has begun. */
    private final Map<Integer, Span> open = new TreeMap<>();

    /** A CPU-wide recording still has switches of a thread after its exit, which begin no span. */
    private final IntOpenHashSet hasExited = new IntOpenHashSet();

    private final List<SampleFilter.TimeRange> times;

    public CpuSpans(SampleFilter filter, Consumer<Span> sink) {
        this.filter = filter;
        this.sink = sink;
        times = filter.times().isEmpty()
                ? List.of(new SampleFilter.TimeRange(0, Long.MAX_VALUE))
                : filter.times().stream()
                        .sorted(Comparator.comparingLong(SampleFilter.TimeRange::from))
                        .toList();
    }

    @Override
    public void began(Machine following) {
        machine = following;
    }

    @Override
    public void threadChanged(ThreadChange change) {
        switch (change.kind()) {
            case NAMED -> runs(change.at());
            case FORKED -> hasExited.remove(change.tid());
            case EXITED -> {
                Span span = isOfThread(change.at()) ? open.remove(change.at().tid()) : null;
                if (span != null && span.state == State.RUNNING) {
                    finish(span, change.at().time(), false);
                }
                hasExited.add(change.tid());
            }
        }
    }

    @Override
    public void switched(Switch change) {
        Moment at = change.at();
        if (change.kind() == Switch.Kind.TRACE_START) {
            runs(at);
            return;
        }
        hasSwitches = true;
        hasRecords |= !change.isTracepoint();
        early.forEach(sink);
        early.clear();
        if (isOfThread(at) && !hasExited.contains(at.tid())) {
            State next = !change.leaves()
                    ? State.RUNNING
                    : change.kind() == Switch.Kind.PREEMPTED ? State.PREEMPTED : State.OFF;
            Span before = open.get(at.tid());
            begin(next, at, false);
            // After two switches the same way, the one between was lost, and nothing is known of that time.
            if (before != null && (before.state == State.RUNNING) != (next == State.RUNNING)) {
                finish(before, at.time(), false);
            }
        }
    }

    @Override
    public void ended(long time) {
        // The tracepoint also names threads that were not recorded, whose next switch is not seen.
        for (Span span : hasRecords ? open.values() : List.<Span>of()) {
            finish(span, time, true);
        }
    }

    public boolean hasSwitches() {
        return hasSwitches;
    }

    /** A program is recorded from its exec on, with no switch that puts it on its CPU. */
    private void runs(Moment at) {
        if (isOfThread(at) && !open.containsKey(at.tid())) {
            hasExited.remove(at.tid());
            begin(State.RUNNING, at, true);
        }
    }

    /** False for the idle threads, for one that has gone, and for a record that the recorder made up. */
    private static boolean isOfThread(Moment at) {
        return at.tid() > 0 && at.time() > 0;
    }

    private void begin(State state, Moment at, boolean isCut) {
        Task task = requireNonNull(machine).task(at.pid(), at.tid(), Misc.KERNEL);
        open.put(at.tid(), new Span(task, state, at.cpu(), at.time(), 0, isCut));
    }

    private void finish(Span span, long end, boolean isCut) {
        // The name that it has now: a new thread starts with its parent's.
        Task task = requireNonNull(machine).task(span.task.pid(), span.task.tid(), Misc.KERNEL);
        Consumer<Span> out = hasSwitches ? sink : early::add;
        if (!filter.allows(task) || !(filter.cpus().isEmpty() || filter.cpus().contains(span.cpu))) {
            return;
        }
        long done = span.start;
        for (SampleFilter.TimeRange range : times) {
            long from = Math.max(done, range.from());
            long to = Math.min(end, range.to());
            if (from < to) {
                out.accept(new Span(
                        task, span.state, span.cpu, from, to, isCut || span.isCut || from > span.start || to < end));
                done = to;
            }
        }
    }
}
