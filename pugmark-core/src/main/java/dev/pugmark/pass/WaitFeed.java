package dev.pugmark.pass;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Lazy;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.machine.state.Machine;
import dev.pugmark.machine.state.MachineListener;
import dev.pugmark.machine.state.Task;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Header;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.perfdata.RawRecord;
import dev.pugmark.recording.perfdata.WaitNotes;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.SampleType;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Turns the time off the CPU into samples. Durations come from the switches. Stacks come from our recorder's looks, or
 * from samples that were taken at each switch.
 */
final class WaitFeed implements MachineListener {
    private static final int CPU_CYCLES = 0;
    private static final int TASK_CLOCK = 1;
    private static final int CONTEXT_SWITCHES = 3;

    /** Records come this much later than the recorder's note of the time, at most. */
    private static final long LIVE_LAG = 200_000_000;

    /** What a recorded event's samples are to waits. */
    private enum Role {
        NONE,
        CPU,
        SWITCH_STACK,
        /** perf's own sums of waiting time, by stack. */
        SUMMED_WAITS
    }

    /** Where the samples go. */
    interface Sink {
        void add(Bytes bytes, int at, Event layout, Task task, Batch.Extra extra);
    }

    private final PerfData data;
    private final Header header;
    private final AnalysisOptions options;
    private final Timing timing;
    private final Machine machine;
    private final Sink sink;
    private final CpuSpans spans = new CpuSpans(this::take);
    private final Int2ObjectOpenHashMap<ThreadWaits> threads = new Int2ObjectOpenHashMap<>();
    private final Map<Event, Role> roles = new HashMap<>();
    private final Lazy<Event> waiting;
    private final Lazy<Event> wall;
    private final Lazy<Boolean> hasSums;
    private final Lazy<Boolean> hasSwitchRecords;
    private final Bytes noSample;
    private @Nullable HeldSample tracepoint;
    private long blockedNanos;
    private long unseenNanos;
    private long unexplainedNanos;
    private long lostNanos;
    private long assumedNanos;
    private long offNanos;
    private long threadNanos;
    private boolean hasLost;
    private long givenUntil;

    /** Subscribes to the machine. */
    WaitFeed(PerfData data, AnalysisOptions options, Machine machine, Sink sink) {
        this.data = data;
        this.options = options;
        this.machine = machine;
        this.sink = sink;
        header = data.header();
        timing = options.timing();
        waiting = Lazy.kept(() -> newEvent(Timing.WAITING_EVENT));
        wall = Lazy.kept(() -> newEvent(Timing.WALL_EVENT));
        hasSums = Lazy.kept(() -> header.events().list().stream().anyMatch(WaitFeed::isSummed));
        hasSwitchRecords = Lazy.kept(() ->
                header.events().list().stream().anyMatch(event -> event.attr().is(AttrField.CONTEXT_SWITCH)));
        ByteBuffer zeros = ByteBuffer.allocate(48).order(data.order());
        noSample = Bytes.copyOf(zeros.putShort(6, (short) 48).array(), data.order(), "a wait");
        machine.subscribe(spans);
        machine.subscribe(this);
    }

    /** Whether the events say that it has switches, or perf's sums of waits. */
    static boolean isPossibleIn(Header header) {
        return header.events().list().stream()
                .anyMatch(
                        event -> event.attr().is(AttrField.CONTEXT_SWITCH) || isAtEachSwitch(event) || isSummed(event));
    }

    private static boolean isSummed(Event event) {
        return event.name().startsWith(OffCpuSamples.EVENT);
    }

    private static boolean isAtEachSwitch(Event event) {
        EventAttr attr = event.attr();
        return (event.name().startsWith("sched:sched_switch")
                        || (attr.type() == EventAttr.TYPE_SOFTWARE && attr.config() == CONTEXT_SWITCHES))
                && !attr.is(AttrField.FREQ)
                && attr.get(AttrField.SAMPLE_PERIOD) <= 1;
    }

    void takeLook(RawRecord record, Event event, SampleReader sample) {
        CpuSpans.Span span = spans.current(new Moment(sample.time, -1, sample.pid, sample.tid), CpuSpans.State.OFF);
        WaitNotes.Look look = WaitNotes.Look.in(sample);
        // Otherwise the thread moved on while it was being read.
        if (span != null
                && span.state() != CpuSpans.State.RUNNING
                && span.start() <= look.since()
                && !of(sample.tid).hasLook()) {
            Task task = machine.task(sample.pid, sample.tid, Misc.KERNEL);
            of(sample.tid).saw(HeldSample.of(record.bytes, record.at, event, task), look);
        }
    }

    /** Before the machine hears of it. Returns the weight of the sample in wall time, or null if it has none. */
    Batch.@Nullable Extra takeSample(RawRecord record, Event event, Task task, SampleReader sample) {
        boolean hasStack = event.attr().samples(SampleType.CALLCHAIN | SampleType.STACK_USER);
        tracepoint = event.isTracepoint() && hasStack ? new HeldSample(record.bytes, record.at, event, task) : null;
        switch (roles.computeIfAbsent(event, this::roleOf)) {
            case NONE -> {}
            case SWITCH_STACK -> {
                if (hasStack && sample.tid > 0) {
                    // The tracepoint may end an earlier wait of this thread, which must not get this stack.
                    spans.leaving(new Moment(sample.time, sample.cpu, sample.pid, sample.tid));
                    of(sample.tid).saw(HeldSample.of(record.bytes, record.at, event, task), null);
                }
                if (!hasSwitchRecords.get() && (sample.rawSize == 0 || header.tracepointOf(event) == null)) {
                    // Such a sample says no more than that its thread is leaving.
                    Moment at = new Moment(sample.time, sample.cpu, sample.pid, sample.tid);
                    spans.switched(new Switch(Switch.Kind.OUT, at, -1, -1, true));
                }
            }
            case SUMMED_WAITS -> {
                Wait wait = OffCpuSamples.waitOf(
                        new HeldSample(record.bytes, record.at, event, task), sample, machine, waiting.get());
                for (SampleFilter.TimeRange part : options.filter().partsOf(wait.start(), wait.end())) {
                    give(wait.during(part.from(), part.to()));
                }
            }
            case CPU -> {
                return weigh(event, task, sample);
            }
        }
        return null;
    }

    /** A live view cannot wait for a long wait to end. */
    @Override
    public void recorded(RawRecord record, long time) {
        long now = header.notes().waits().end() - LIVE_LAG;
        if (now > givenUntil && data.input().isUrgent()) {
            givenUntil = now;
            spans.inOrder().forEach(span -> of(span.task().tid()).takeSoFar(span, now));
        }
    }

    @Override
    public void wokeUp(WakeUp wakeUp) {
        HeldSample at = tracepoint;
        of(wakeUp.wokenTid())
                .wokenBy(new Wait.Waker(
                        wakeUp.at().time(),
                        wakeUp.at().tid(),
                        wakeUp.isByInterrupt(),
                        at == null ? null : HeldSample.of(at.bytes(), at.at(), at.event(), at.task())));
    }

    @Override
    public void threadChanged(ThreadChange change) {
        ThreadWaits gone =
                change.kind() == ThreadChange.Kind.EXITED && spans.hasSwitches() ? threads.remove(change.tid()) : null;
        if (gone != null) {
            gone.finish();
        }
    }

    @Override
    public void ended(long time) {
        new TreeMap<>(threads).values().forEach(ThreadWaits::finish);
        String name = data.input().name();
        if (!spans.hasSwitches() && !isPossibleIn(header) && !timing.recorded()) {
            throw new PugmarkException(
                    name
                            + " has no context switches, so it cannot show waits. Record with pugmark profile, or record --off-cpu");
        }
        boolean wereWanted = !timing.recorded() || header.notes().waits().begin() != 0;
        if (unseenNanos * 100 > blockedNanos && wereWanted) {
            data.findings()
                    .add(FindingKind.STACKS_CUT
                            .about(
                                    name,
                                    Numbers.duration(unseenNanos)
                                            + " of the blocked time has no stack, and is under "
                                            + Wait.State.BLOCKED.marker())
                            // Where running counts too, a program that hardly blocks loses little.
                            .inSamples(
                                    unseenNanos,
                                    timing.recorded() || timing.wall()
                                            ? Math.max(blockedNanos, threadNanos)
                                            : blockedNanos)
                            .remedy(
                                    header.notes().waits().begin() != 0
                                            ? ". Those waits were too short to be looked at, or had ended while no CPU was free"
                                            : ". Record with --off-cpu"));
        }
        if (lostNanos > 0 && hasLost) {
            data.findings()
                    .add(FindingKind.SAMPLES_LOST
                            .about(
                                    name,
                                    "records were lost, so " + Numbers.duration(lostNanos)
                                            + " of the threads' time is under " + Wait.State.UNKNOWN.marker())
                            .remedy(". Sample less often (-F), or use larger rings (record -m)"));
        }
        if (unexplainedNanos * 100 > blockedNanos && timing.path() != null) {
            data.findings()
                    .add(FindingKind.FIELD_ABSENT
                            .about(
                                    name,
                                    Numbers.duration(unexplainedNanos)
                                            + " of the path is in waits whose wake-up was not recorded")
                            .consequence(", so it is charged to the thread that waited"));
        }
        long timer = header.notes().waits().timerInterval();
        if (timer != 0 && !timing.recorded() && blockedNanos > 0) {
            data.findings()
                    .add(FindingKind.FIELD_ABSENT
                            .that(name, " was recorded by timer")
                            .consequence(", so a wait's ends are known to about " + Numbers.duration(timer)
                                    + ", and shorter waits are joined"));
        }
        // A recording of whole CPUs has a few such spans too, while its tracepoints are being turned on.
        if (assumedNanos * 100 > offNanos && wereWanted) {
            data.findings()
                    .add(FindingKind.FIELD_ABSENT
                            .that(name, " does not say when threads came back on a CPU")
                            .consequence(", so each wait lasts until its thread's next sample or switch"
                                    + (lostNanos > 0
                                            ? ", and the time after a preemption is under "
                                                    + Wait.State.UNKNOWN.marker()
                                            : ""))
                            .remedy(". Record with --switch-events or -a"));
        }
    }

    private Batch.@Nullable Extra weigh(Event event, Task task, SampleReader sample) {
        CpuSpans.Span span = spans.sampled(new Moment(sample.time, sample.cpu, sample.pid, sample.tid));
        CriticalPath path = timing.path();
        if (!timing.wall() || sample.tid == 0) {
            return null;
        }
        long interval = event.unit() == Event.Unit.NANOSECONDS
                ? sample.period
                : event.attr().is(AttrField.FREQ)
                        ? 1_000_000_000 / Math.max(1, event.attr().get(AttrField.SAMPLE_PERIOD))
                        : 0;
        long weight = span == null || !spans.hasSwitches()
                ? interval
                : of(sample.tid)
                        .weigh(
                                task,
                                span.state() == CpuSpans.State.RUNNING ? span.start() : sample.time,
                                sample.time,
                                interval);
        return weight == 0 || (path != null && !path.passes(sample.tid, sample.time))
                ? null
                : new Batch.Extra(wall.get(), weight, null);
    }

    private Role roleOf(Event event) {
        if (isSummed(event)) {
            return Role.SUMMED_WAITS;
        } else if (isAtEachSwitch(event)) {
            return Role.SWITCH_STACK;
        }
        // Of several measures of the CPU's time, the first counts, on each kind of core.
        Event first = header.events().list().stream()
                .filter(WaitFeed::measuresCpu)
                .findFirst()
                .orElse(null);
        boolean isFirst = event == first || (first != null && first.core() != null && event.core() != null);
        return isFirst && measuresCpu(event) ? Role.CPU : Role.NONE;
    }

    private static boolean measuresCpu(Event event) {
        return !event.isDecoded()
                && (event.unit() == Event.Unit.NANOSECONDS
                        || (event.attr().type() == EventAttr.TYPE_HARDWARE
                                && (int) event.attr().config() == CPU_CYCLES));
    }

    private void take(CpuSpans.Span span) {
        long length = span.isCut() || span.state() == CpuSpans.State.RUNNING ? 0 : span.end() - span.start();
        offNanos += length;
        threadNanos += Math.max(0, span.end() - span.start());
        assumedNanos += span.isAssumed() ? length : 0;
        hasLost |= span.state() == CpuSpans.State.UNKNOWN && !span.isAssumed();
        of(span.task().tid()).take(span, header.notes().waits().begin() != 0);
    }

    private ThreadWaits of(int tid) {
        ThreadWaits thread = threads.get(tid);
        if (thread == null) {
            thread = new ThreadWaits(this::giveChosen, header.notes().waits().timerInterval() != 0);
            threads.put(tid, thread);
        }
        return thread;
    }

    private void giveChosen(Wait wait) {
        // perf's sums already hold the waits that its switches show.
        if (wait.state() != Wait.State.RUNNING && hasSums.get()) {
            return;
        }
        CriticalPath path = timing.path();
        for (SampleFilter.TimeRange part : options.filter().partsOf(wait.start(), wait.end())) {
            for (SampleFilter.TimeRange on :
                    path == null ? List.of(part) : path.partsOf(wait.task().tid(), part)) {
                give(wait.during(on.from(), on.to()));
            }
        }
    }

    private void give(Wait wait) {
        HeldSample stack = wait.stack();
        if (wait.state() == Wait.State.BLOCKED) {
            blockedNanos += wait.duration();
            unseenNanos += stack == null ? wait.duration() : 0;
            unexplainedNanos += wait.waker() == null && !wait.waitsOn().equals("timer") ? wait.duration() : 0;
        }
        lostNanos += wait.state() == Wait.State.UNKNOWN ? wait.duration() : 0;
        if (timing.waiting() && wait.state() != Wait.State.RUNNING) {
            add(wait, waiting.get());
        }
        if (timing.wall()) {
            add(wait, wall.get());
        }
    }

    private void add(Wait wait, Event event) {
        HeldSample stack = wait.stack();
        Batch.Extra extra = new Batch.Extra(event, wait.duration(), null, wait);
        if (stack == null) {
            sink.add(noSample, 0, event, wait.task(), extra);
        } else {
            sink.add(stack.bytes(), stack.at(), stack.event(), stack.task(), extra);
        }
    }

    private Event newEvent(String name) {
        long fields = SampleType.IP | SampleType.TID | SampleType.TIME | SampleType.PERIOD | SampleType.CALLCHAIN;
        return header.events()
                .addSynthesized(
                        EventAttr.ZERO
                                .with(AttrField.TYPE, EventAttr.TYPE_SOFTWARE)
                                .with(AttrField.CONFIG, TASK_CLOCK)
                                .with(AttrField.SAMPLE_TYPE, fields),
                        name);
    }
}
