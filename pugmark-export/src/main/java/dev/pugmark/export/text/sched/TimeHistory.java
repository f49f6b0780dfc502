package dev.pugmark.export.text.sched;

import dev.pugmark.analysis.sched.SchedFeed;
import dev.pugmark.analysis.sched.SchedListener;
import dev.pugmark.analysis.sched.SchedThread;
import dev.pugmark.base.text.Printable;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.Pass;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.SampleConsumer;
import dev.pugmark.pass.SampleFilter;
import dev.pugmark.recording.perfdata.Header;
import dev.pugmark.recording.perfdata.Tracepoint;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.stack.frame.Stack;
import java.io.OutputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;

/** The lines of {@code sched timehist}: one each time that a thread leaves a CPU. */
public final class TimeHistory implements SchedListener {
    static final int NAME_WIDTH = 30;

    /** Every stack of a switch starts in these. */
    private static final Set<String> SCHEDULER = Set.of("schedule", "__schedule", "preempt_schedule");

    /** What is printed beside the turns. */
    public enum Part {
        TURNS,
        SUMMARY,
        STATE,
        NEXT,
        WAKE_UPS,
        MIGRATIONS
    }

    /** Text that waits for the stack of the switch at its end. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Held(byte[] text, int cpu, long time) {}

    private record Callers(int cpu, long time, String text) {}

    private final Set<Part> parts;
    private final SampleFilter filter;
    private final SampleFilter.TimeRange window;
    private final OutputStream out;
    private final boolean hasStacks;
    private final TurnSummary summary = new TurnSummary();
    private final TextBuffer text = new TextBuffer();
    private final TextBuffer finished = new TextBuffer();
    private final ArrayDeque<Held> held = new ArrayDeque<>();
    private boolean hasTurns;

    private TimeHistory(Set<Part> parts, SampleFilter filter, boolean hasStacks, OutputStream out) {
        this.parts = parts;
        this.filter = filter;
        this.hasStacks = hasStacks;
        this.out = out;
        window = filter.times().isEmpty()
                ? new SampleFilter.TimeRange(0, Long.MAX_VALUE)
                : filter.times().getFirst();
    }

    /** Takes a pass. The filter may choose threads, CPUs and one range of time. */
    public static void print(
            OpenRecording recording, Set<Part> parts, SampleFilter filter, int maxStack, OutputStream out) {
        Header header = recording.data().header();
        boolean hasStacks = maxStack > 0
                && parts.contains(Part.TURNS)
                && (recording.input().path() == null
                        || header.events().anySamples(SampleType.CALLCHAIN | SampleType.STACK_USER));
        TimeHistory history = new TimeHistory(parts, filter, hasStacks, out);
        if (parts.contains(Part.TURNS)) {
            history.putTitles();
        }
        Pass pass = recording.pass().subscribe(new SchedFeed(recording, history));
        if (hasStacks) {
            pass.run(() -> new CallerTexts(maxStack), batch -> batch.forEach(history::complete));
        } else {
            pass.follow();
        }
        history.complete(new Callers(-1, Long.MAX_VALUE, ""));
        history.finished.flushTo(out);
        if (parts.contains(Part.SUMMARY)) {
            history.summary.print(parts.contains(Part.STATE), history.text);
        }
        history.text.flushTo(out);
    }

    @Override
    public void left(Turn turn) {
        hasTurns = true;
        if (turn.end() < window.from() || turn.start() > window.to() || !isChosen(turn.cpu())) {
            return;
        }
        long end = Math.min(turn.end(), window.to());
        long ran = end - Math.max(turn.start(), window.from());
        SchedThread thread = turn.thread();
        summary.saw(turn, end, thread.tid() == 0 ? ran : 0);
        if (!isChosen(thread)) {
            return;
        }
        summary.add(turn, ran);
        if (!parts.contains(Part.TURNS)) {
            return;
        }
        putStart(end, turn.cpu(), thread.tid() == 0 ? "<idle>" : label(thread));
        putMillis(text, turn.waited(), 6);
        putMillis(text, turn.delay(), 6);
        putMillis(text, ran, 6);
        if (parts.contains(Part.STATE)) {
            text.repeat(' ', 5).put(turn.state()).put(' ');
        }
        if (parts.contains(Part.NEXT)) {
            putPadded(" next: " + Printable.of(turn.nextComm()) + "[" + turn.nextTid() + "]", NAME_WIDTH + 1);
        } else if (parts.contains(Part.WAKE_UPS)) {
            text.repeat(' ', NAME_WIDTH + 2);
        }
        if (hasStacks && thread.tid() != 0) {
            held.add(new Held(text.toBytes(), turn.cpu(), turn.end()));
            text.clear();
        }
        endLine();
    }

    @Override
    public void woke(SchedThread waker, SchedThread woken, int cpu, long time) {
        if (parts.contains(Part.WAKE_UPS) && isChosen(waker, woken, cpu, time)) {
            putAside(time, cpu, waker, "awakened: " + label(woken));
        }
    }

    @Override
    public void migrated(Migration move) {
        if (!isChosen(move.by(), move.moved(), move.cpu(), move.time())) {
            return;
        }
        summary.migrated(move.moved());
        if (parts.contains(Part.MIGRATIONS)) {
            String cpus = " cpu " + move.fromCpu() + " => " + move.toCpu();
            putAside(move.time(), move.cpu(), move.by(), "migrated: " + label(move.moved()) + cpus);
        }
    }

    static String label(SchedThread thread) {
        String comm = Printable.of(thread.comm());
        boolean isLeader = thread.pid() == thread.tid() || thread.pid() == -1;
        return thread.tid() == 0 ? comm : comm + "[" + thread.tid() + (isLeader ? "" : "/" + thread.pid()) + "]";
    }

    /** Cut after the microseconds, and followed by a space. */
    static void putMillis(TextBuffer to, long nanos, int width) {
        to.decimal(nanos / 1_000_000, width)
                .put('.')
                .unsigned(nanos % 1_000_000 / 1000, 3, '0')
                .put(' ');
    }

    private boolean isChosen(int cpu) {
        return filter.cpus().isEmpty() || filter.cpus().contains(cpu);
    }

    private boolean isChosen(SchedThread thread) {
        return (filter.pids().isEmpty() || filter.pids().contains(thread.pid()))
                && (filter.tids().isEmpty() || filter.tids().contains(thread.tid()));
    }

    private boolean isChosen(SchedThread one, SchedThread other, int cpu, long time) {
        return (isChosen(one) || isChosen(other)) && isChosen(cpu) && time >= window.from() && time <= window.to();
    }

    private void putTitles() {
        boolean hasState = parts.contains(Part.STATE);
        text.put("           time    cpu  task name                       wait time  sch delay   run time")
                .put(hasState ? "  state\n" : "\n")
                .put("                        [tid/pid]                          (msec)     (msec)     (msec)\n")
                .put("--------------- ------  ------------------------------  ---------  ---------  ---------")
                .put(hasState ? "  -----\n" : "\n");
    }

    private void putAside(long time, int cpu, SchedThread by, String what) {
        putStart(time, cpu, label(by));
        text.repeat(' ', 34).put(what);
        endLine();
    }

    private void putStart(long time, int cpu, String name) {
        text.unsigned(time / 1_000_000_000, 8, ' ').put('.').unsigned(time % 1_000_000_000 / 1000, 6, '0');
        text.put(' ').put('[').unsigned(cpu, 4, '0').put(']').repeat(' ', 2);
        putPadded(name, NAME_WIDTH);
        text.put(' ');
    }

    private void putPadded(String printable, int width) {
        text.put(printable).repeat(' ', width - printable.length());
    }

    private void endLine() {
        text.put('\n');
        if (!hasStacks && hasTurns) {
            text.flushIfLarge(out);
        }
    }

    /** The workers give the stacks some time after the listener has heard of their switches. */
    private void complete(Callers callers) {
        while (!held.isEmpty() && held.getFirst().time <= callers.time) {
            Held first = held.getFirst();
            boolean isOwn = first.time == callers.time && first.cpu == callers.cpu;
            if (!isOwn && first.time == callers.time) {
                break;
            }
            finished.put(held.removeFirst().text).put(isOwn ? callers.text : "");
        }
        finished.flushIfLarge(out);
    }

    private static final class CallerTexts implements SampleConsumer<List<Callers>> {
        private final int maxStack;
        private List<Callers> batch = new ArrayList<>();

        CallerTexts(int maxStack) {
            this.maxStack = maxStack;
        }

        @Override
        public void accept(ResolvedSample sample) {
            Tracepoint tracepoint = sample.header().tracepointOf(sample.event());
            if (tracepoint == null || !tracepoint.name().equals(SchedFeed.SWITCH)) {
                return;
            }
            StringJoiner names = new StringJoiner(" <- ", "   ", "").setEmptyValue("");
            if (sample.layout().has(SampleType.CALLCHAIN | SampleType.STACK_USER)) {
                Stack stack = sample.stack();
                // As in perf, the limit allows for two frames of the scheduler.
                for (int i = 0; i < stack.size() && i - 2 < maxStack; i++) {
                    Symbol symbol = stack.location(i).symbol();
                    if (symbol == null || !SCHEDULER.contains(symbol.name())) {
                        names.add(symbol == null ? "[unknown]" : Printable.of(symbol.name()));
                    }
                }
            }
            batch.add(new Callers(sample.fields().cpu, sample.fields().time, names.toString()));
        }

        @Override
        public List<Callers> finishBatch() {
            List<Callers> done = batch;
            batch = new ArrayList<>();
            return done;
        }
    }
}
