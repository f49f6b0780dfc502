package dev.pugmark.pass;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.machine.image.Location;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.stack.frame.Stack;
import dev.pugmark.stack.unwind.StackEnd;
import dev.pugmark.stack.unwind.UnwindMethod;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.GapLog;
import dev.pugmark.trace.flow.Trace;
import dev.pugmark.trace.samples.Itrace;
import dev.pugmark.trace.samples.SampleBuffer;
import dev.pugmark.trace.samples.SampleSource;
import dev.pugmark.trace.samples.TraceSample;
import dev.pugmark.trace.source.RecordedTrace;
import java.util.ArrayDeque;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * The {@link Sequencer}'s second half, for a recording with a hardware trace: once all records are read, it decodes the
 * trace, and puts the samples made from it among the recording's own by time.
 */
final class TraceSequencer {
    /** More gaps than this are only counted; {@code flow} lists them all. */
    private static final int GAPS_SHOWN = 10;

    private final PerfData data;
    private final AnalysisOptions options;
    private final RecordedTrace traces;
    private final Map<TraceSample.Kind, Event> events = new EnumMap<>(TraceSample.Kind.class);
    private final Queue<SampleBuffer> spare = new ConcurrentLinkedQueue<>();
    private final ArrayDeque<Batch> recorded = new ArrayDeque<>();
    private final ArrayDeque<Batch> ready = new ArrayDeque<>();
    private final SampleReader reader = new SampleReader();
    private int nextRecorded;
    private @Nullable GapLog flow;
    private @Nullable SampleSource source;
    private int gapLines;
    private boolean hasEnded;

    TraceSequencer(PerfData data, AnalysisOptions options, RecordedTrace traces) {
        this.data = data;
        this.options = options;
        this.traces = traces;
    }

    /** Keeps the recording's own samples until their time comes. */
    void hold(Batch batch) {
        if (batch.size > 0) {
            recorded.add(batch);
        }
    }

    /** Null at the end. */
    @Nullable
    Batch next() {
        SampleSource samples = source != null ? source : start();
        while (ready.isEmpty() && !hasEnded) {
            SampleBuffer buffer = Objects.requireNonNullElseGet(spare.poll(), SampleBuffer::new);
            buffer.clear();
            hasEnded = !samples.fill(buffer);
            merge(buffer);
            if (hasEnded) {
                requireNonNull(flow).sums().forEach(data.findings()::addInOrder);
            }
        }
        return ready.poll();
    }

    void close() {
        if (flow != null) {
            flow.close();
        }
    }

    private SampleSource start() {
        Itrace itrace = options.itrace();
        Trace trace = traces.input().open(itrace.depth());
        if (itrace.has(Itrace.Choice.INSTRUCTIONS)
                && itrace.periodIsTime()
                && itrace.depth() == Trace.Depth.FLOW
                && !trace.hasTimes()) {
            throw new PugmarkException(
                    "this trace has no times, so give the period in instructions, as in --itrace=i1000i");
        }
        addEvents(trace, itrace);
        Flow whole = ParallelFlow.ofTasks(traces.input(), trace, options.jobs(), data.findings()::addInOrder);
        // A sum has one time, so it must hold nothing from outside the chosen times.
        Flow chosen = itrace.has(Itrace.Choice.EXACT) ? FlowFilter.narrowByTime(whole, options.filter()) : whole;
        if (!itrace.parts().isEmpty()) {
            // Parts are cut where calls begin and end, so instructions must be counted as TracedCalls counts them.
            chosen = new FlowFilter(trace, options.filter())
                    .narrow(whole, step -> requireNonNull(source).skip(step));
        }
        flow = new GapLog(chosen, trace.hasTimes(), itrace.disassembler(), gap -> {
            if (gapLines++ < GAPS_SHOWN && !itrace.has(Itrace.Choice.ERRORS)) {
                data.findings().addInOrder(gap);
            }
        });
        source = SampleSource.of(flow, itrace);
        return source;
    }

    private void addEvents(Trace trace, Itrace itrace) {
        EventAttr traced = traces.attr();
        String level = traced.is(AttrField.EXCLUDE_KERNEL) ? ":u" : traced.is(AttrField.EXCLUDE_USER) ? ":k" : "";
        long fields = SampleType.IP | SampleType.TID | SampleType.PERIOD | SampleType.ADDR;
        fields |= trace.hasTimes() && !itrace.has(Itrace.Choice.NO_TIMES) ? SampleType.TIME : 0;
        fields |= trace.streams().stream().anyMatch(stream -> stream.cpu() >= 0) ? SampleType.CPU : 0;
        long history = (itrace.stackDepth() > 0 ? SampleType.CALLCHAIN : 0)
                | (itrace.branchDepth() > 0 ? SampleType.BRANCH_STACK : 0);
        for (TraceSample.Kind kind : TraceSample.Kind.values()) {
            if (itrace.wants(kind)) {
                boolean isCounter = kind == TraceSample.Kind.INSTRUCTION || kind == TraceSample.Kind.BRANCH;
                EventAttr attr = EventAttr.ZERO
                        .with(AttrField.TYPE, isCounter ? EventAttr.TYPE_HARDWARE : EventAttr.TYPE_SYNTHESIZED)
                        .with(AttrField.CONFIG, kind == TraceSample.Kind.BRANCH ? 4 : 1)
                        .with(AttrField.SAMPLE_TYPE, fields | (kind == TraceSample.Kind.INSTRUCTION ? history : 0));
                events.put(kind, data.header().events().addSynthesized(attr, kind.label() + (isCounter ? level : "")));
            }
        }
    }

    private void merge(SampleBuffer buffer) {
        Batch batch = new Batch();
        boolean isShared = !recorded.isEmpty();
        TraceSample.Kind kind = null;
        Event event = null;
        for (int i = 0; i < buffer.size(); i++) {
            TraceSample sample = buffer.get(i);
            batch = isShared ? addRecorded(batch, sample.time) : batch;
            if (event == null || sample.kind != kind) {
                kind = sample.kind;
                event = requireNonNull(events.get(kind));
            }
            batch.add(sample, event);
        }
        batch = hasEnded ? addRecorded(batch, Long.MAX_VALUE) : batch;
        batch.onDone = isShared ? null : () -> spare.add(buffer);
        ready.add(batch);
    }

    /** Returns the batch to go on with, which has room. */
    private Batch addRecorded(Batch first, long until) {
        Batch batch = first;
        while (true) {
            if (batch.size == Batch.CAPACITY) {
                ready.add(batch);
                batch = new Batch();
            }
            Batch from = recorded.peek();
            if (from == null) {
                return batch;
            }
            int i = nextRecorded;
            Batch.Extra extra = from.extras[i];
            if (extra != null && extra.isOfSideRecord()) {
                reader.time = extra.period();
            } else {
                reader.read(from.bytes[i], from.at[i], from.events[i].layout());
            }
            if (reader.time > until) {
                return batch;
            }
            batch.add(from.bytes[i], from.at[i], from.events[i], from.tasks[i], from.extras[i]);
            if (++nextRecorded == from.size) {
                recorded.remove();
                nextRecorded = 0;
            }
        }
    }

    /** Presents a sample from a trace as one that was read. */
    static void read(TraceSample sample, SampleReader fields) {
        boolean isKernel = (sample.ip != 0 ? sample.ip : sample.target) < 0;
        if (sample.task.guest() == null) {
            fields.misc = isKernel ? Misc.KERNEL : Misc.USER;
        } else {
            fields.misc = isKernel ? Misc.GUEST_KERNEL : Misc.GUEST_USER;
        }
        fields.ip = sample.ip;
        fields.pid = sample.task.pid();
        fields.tid = sample.task.tid();
        fields.time = sample.time;
        fields.cpu = sample.cpu;
        fields.address = sample.target;
        fields.period = sample.period;
        fields.callchainLength = 0;
        fields.bytes = sample.branches;
        fields.branchesAt = 0;
        fields.branchCount = sample.branchCount;
    }

    static void buildStack(TraceSample sample, Location innermost, Stack stack) {
        stack.clear();
        stack.add(sample.ip, innermost, false, UnwindMethod.SAMPLE);
        for (int i = 0; i < sample.callerCount; i++) {
            Location site = sample.callSites[i];
            int length = sample.callLengths[i];
            Location lastByte = length == 0 ? site : site.image().locate(site.offset() + length - 1);
            stack.add(sample.returnAddresses[i], lastByte, length != 0, UnwindMethod.TRACE);
        }
        stack.end(sample.hasLostCallers ? StackEnd.TRACE_GAP : null);
    }
}
