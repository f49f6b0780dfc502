package dev.pugmark.pass;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.machine.image.Images;
import dev.pugmark.machine.state.Machine;
import dev.pugmark.machine.state.Task;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Events;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.perfdata.RawRecord;
import dev.pugmark.recording.perfdata.RecordSorter;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleReader;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** When each thread was on a CPU and when it was not, from context-switch records or else sched:sched_switch. */
public final class CpuSpans {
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

    private final Machine machine;
    private final Events events;
    private final SampleFilter filter;
    private final Consumer<Span> sink;
    private final SampleReader ids = new SampleReader();
    /** By thread, the span that has begun. */
    private final Map<Integer, Span> open = new TreeMap<>();

    /** A CPU-wide recording still has switches of a thread after its exit, which begin no span. */
    private final IntOpenHashSet hasExited = new IntOpenHashSet();

    private final List<SampleFilter.TimeRange> times;

    private CpuSpans(PerfData data, AnalysisOptions options, Consumer<Span> sink) {
        machine = new Machine(new Images(data, options.symbols()));
        events = data.header().events();
        filter = options.filter();
        this.sink = sink;
        times = filter.times().isEmpty()
                ? List.of(new SampleFilter.TimeRange(0, Long.MAX_VALUE))
                : filter.times().stream()
                        .sorted(Comparator.comparingLong(SampleFilter.TimeRange::from))
                        .toList();
    }

    /**
     * Gives the spans of the chosen threads, CPUs and times. If the recording has switches it is read once more, so its
     * input must be repeatable.
     *
     * @param finished a pass that has reached the end
     */
    public static void read(PerfData finished, AnalysisOptions options, Consumer<Span> sink) {
        Map<Integer, Long> counts = finished.inFileOrder().counts();
        boolean hasRecords = counts.containsKey(RecordType.SWITCH) || counts.containsKey(RecordType.SWITCH_CPU_WIDE);
        SchedSwitch tracepoint = hasRecords ? null : SchedSwitch.in(finished.header());
        if (!hasRecords && tracepoint == null) {
            return;
        }
        try (PerfData data = finished.input().open()) {
            CpuSpans spans = new CpuSpans(data, options, sink);
            long last = 0;
            for (RecordSorter sorter = data.inTimeOrder(); sorter.next(); ) {
                last = Math.max(last, sorter.time());
                if (sorter.record().type != RecordType.SAMPLE) {
                    spans.take(sorter.record());
                } else if (tracepoint != null) {
                    spans.takeSample(sorter.record(), tracepoint);
                }
            }
            // The tracepoint also names threads that were not recorded, whose next switch is not seen.
            for (Span span : hasRecords ? spans.open.values() : List.<Span>of()) {
                spans.finish(span, last, true);
            }
        }
    }

    private void takeSample(RawRecord record, SchedSwitch tracepoint) {
        Event event = events.of(record.bytes, record.at, record.type, record.size);
        if (event == null || event.index() != tracepoint.event()) {
            return;
        }
        ids.read(record.bytes, record.at, event.layout());
        Bytes raw = record.bytes.slice(ids.rawAt, ids.rawSize);
        if (tracepoint.fits(raw)) {
            ids.tid = tracepoint.previous(raw);
            takeSwitch(tracepoint.wasPreempted(raw) ? State.PREEMPTED : State.OFF);
            ids.pid = -1;
            ids.tid = tracepoint.next(raw);
            takeSwitch(State.RUNNING);
        }
    }

    private void take(RawRecord record) {
        machine.apply(record);
        switch (record.type) {
            case RecordType.SWITCH, RecordType.SWITCH_CPU_WIDE -> {
                if (readIds(record)) {
                    takeSwitch(stateAfter(record.misc()));
                }
            }
            case RecordType.COMM, RecordType.ITRACE_START -> {
                // A program is recorded from its exec on, with no switch that puts it on its CPU.
                if (readIds(record) && !open.containsKey(ids.tid)) {
                    hasExited.remove(ids.tid);
                    begin(State.RUNNING, true);
                }
            }
            case RecordType.FORK -> hasExited.remove(record.content().i32(16));
            case RecordType.EXIT -> {
                Span span = readIds(record) ? open.remove(ids.tid) : null;
                if (span != null && span.state == State.RUNNING) {
                    finish(span, ids.time, false);
                }
                hasExited.add(record.content().i32(16));
            }
            default -> {}
        }
    }

    /** False for the idle threads, for one that has gone, and for a record that the recorder made up. */
    private boolean readIds(RawRecord record) {
        Event event = events.of(record.bytes, record.at, record.type, record.size);
        if (event == null || !event.attr().is(AttrField.SAMPLE_ID_ALL)) {
            return false;
        }
        ids.readSampleId(record.bytes, record.at, event.layout());
        return ids.tid > 0 && ids.time > 0;
    }

    private static State stateAfter(int misc) {
        return (misc & Misc.SWITCH_OUT) == 0
                ? State.RUNNING
                : (misc & Misc.SWITCH_OUT_PREEMPT) != 0 ? State.PREEMPTED : State.OFF;
    }

    private void takeSwitch(State next) {
        if (ids.tid <= 0 || hasExited.contains(ids.tid)) {
            return;
        }
        Span before = open.get(ids.tid);
        begin(next, false);
        // After two switches the same way, the one between was lost, and nothing is known of that time.
        if (before != null && (before.state == State.RUNNING) != (next == State.RUNNING)) {
            finish(before, ids.time, false);
        }
    }

    private void begin(State state, boolean isCut) {
        open.put(ids.tid, new Span(machine.task(ids.pid, ids.tid, Misc.KERNEL), state, ids.cpu, ids.time, 0, isCut));
    }

    private void finish(Span span, long end, boolean isCut) {
        // The name that it has now: a new thread starts with its parent's.
        Task task = machine.task(span.task.pid(), span.task.tid(), Misc.KERNEL);
        if (!filter.allows(task) || !(filter.cpus().isEmpty() || filter.cpus().contains(span.cpu))) {
            return;
        }
        long done = span.start;
        for (SampleFilter.TimeRange range : times) {
            long from = Math.max(done, range.from());
            long to = Math.min(end, range.to());
            if (from < to) {
                sink.accept(new Span(
                        task, span.state, span.cpu, from, to, isCut || span.isCut || from > span.start || to < end));
                done = to;
            }
        }
    }
}
