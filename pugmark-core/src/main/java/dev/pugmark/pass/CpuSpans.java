package dev.pugmark.pass;

import static java.util.Objects.requireNonNull;

import dev.pugmark.machine.state.Machine;
import dev.pugmark.machine.state.MachineListener;
import dev.pugmark.machine.state.Task;
import dev.pugmark.recording.perfdata.RawRecord;
import dev.pugmark.recording.records.RecordType;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** When each thread was on a CPU and when it was not. Subscribe it to a pass. */
public final class CpuSpans implements MachineListener {
    /** What a thread does during a span. */
    public enum State {
        RUNNING("on CPU"),
        /** It could have run. Kernels before 4.17 do not tell this from {@link #OFF}. */
        PREEMPTED("off CPU, preempted"),
        OFF("off CPU"),
        /** It has been made, and has not run yet. */
        STARTING("starting"),
        /** Its switches may have been lost. */
        UNKNOWN("unknown");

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
     * @param isAssumed whether no switch ends it, only a sign that the thread has run since
     */
    public record Span(Task task, State state, int cpu, long start, long end, boolean isCut, boolean isAssumed) {}

    private final Consumer<Span> sink;
    private @Nullable Machine machine;

    /** Those that ended before the first switch. Without any, a recording says nothing of when its threads ran. */
    private final List<Span> early = new ArrayList<>();

    private boolean hasSwitches;
    private boolean hasRecords;
    private boolean hasLostLast;

    /** By thread, the span that has begun. */
    private final Int2ObjectOpenHashMap<Span> open = new Int2ObjectOpenHashMap<>();

    /** A CPU-wide recording still has switches of a thread after its exit, which begin no span. */
    private final IntOpenHashSet hasExited = new IntOpenHashSet();

    /** Gives all spans, which cover each thread's life. */
    public CpuSpans(Consumer<Span> sink) {
        this.sink = sink;
    }

    /** Gives the spans between two recorded switches, as far as a filter chooses them. */
    public CpuSpans(SampleFilter filter, Consumer<Span> sink) {
        this(span -> {
            if (span.state != State.STARTING
                    && span.state != State.UNKNOWN
                    && !span.isAssumed
                    && filter.allows(span.task)
                    && (filter.cpus().isEmpty() || filter.cpus().contains(span.cpu))) {
                for (SampleFilter.TimeRange part : filter.partsOf(span.start, span.end)) {
                    boolean isCut = span.isCut || part.from() > span.start || part.to() < span.end;
                    sink.accept(new Span(span.task, span.state, span.cpu, part.from(), part.to(), isCut, false));
                }
            }
        });
    }

    @Override
    public void began(Machine following) {
        machine = following;
    }

    @Override
    public void threadChanged(ThreadChange change) {
        Moment at = change.at();
        switch (change.kind()) {
            case NAMED -> runs(at);
            case FORKED -> {
                hasExited.remove(change.tid());
                if (at.time() > 0) {
                    begin(State.STARTING, new Moment(at.time(), -1, change.pid(), change.tid()), false);
                }
            }
            case EXITED -> {
                Span span = isOfThread(at) ? open.remove(at.tid()) : null;
                if (span != null && span.state != State.RUNNING && hasSwitches && !hasRecords) {
                    finishUnseen(span, at.time());
                } else if (span != null) {
                    finish(span, span.state == State.RUNNING ? State.RUNNING : State.UNKNOWN, at.time(), false);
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
        if (change.isTracepoint() && !hasSwitches) {
            // perf hears of new threads before it turns its tracepoints on, so these may have run and gone to sleep.
            open.values().removeIf(span -> span.state == State.STARTING && span.task.tid() != change.nextTid());
        }
        markRecorded(!change.isTracepoint());
        if (!isOfThread(at) || hasExited.contains(at.tid())) {
            return;
        }
        Span before = current(at, change.leaves() ? State.RUNNING : State.OFF);
        State next = change.kind() == Switch.Kind.PREEMPTED ? State.PREEMPTED : State.OFF;
        begin(change.leaves() ? next : State.RUNNING, at, false);
        if (before == null) {
            return;
        }
        if ((before.state == State.RUNNING) == change.leaves()) {
            finish(before, before.state, at.time(), false);
        } else if (!change.isTracepoint()) {
            // After two switches the same way, the one between was lost.
            finish(before, State.UNKNOWN, at.time(), false);
        } else if (change.leaves()) {
            finishUnseen(before, at.time());
        }
    }

    @Override
    public void recorded(RawRecord record, long time) {
        if (record.type != RecordType.LOST) {
            return;
        }
        // The kernel does not say since when it has been losing records, or whose.
        hasLostLast |= time == 0;
        for (Span span : time == 0 ? List.<Span>of() : inOrder()) {
            begin(span.state, new Moment(time, span.cpu, span.task.pid(), span.task.tid()), true);
            finish(span, State.UNKNOWN, time, false);
        }
    }

    @Override
    public void ended(long time) {
        long end = Math.max(time, machine().header().notes().waits().end());
        for (Span span : inOrder()) {
            // The tracepoint also names threads that were not recorded, whose next switch is not seen.
            if (hasRecords || span.state == State.OFF) {
                Span cut = new Span(span.task, span.state, span.cpu, span.start, 0, true, false);
                finish(cut, hasLostLast ? State.UNKNOWN : span.state, end, !hasRecords);
            }
        }
    }

    public boolean hasSwitches() {
        return hasSwitches;
    }

    /**
     * The span that a thread is in, which has no end yet.
     *
     * @param seenAs what it is doing now. Where our recorder has seen no switch of it, it has done that all along
     */
    @Nullable
    Span current(Moment at, State seenAs) {
        Span span = open.get(at.tid());
        long since = span == null ? machine().header().notes().waits().begin() : 0;
        if (since != 0 && isOfThread(at) && !hasExited.contains(at.tid())) {
            markRecorded(true);
            return begin(seenAs, new Moment(since, -1, at.pid(), at.tid()), true);
        }
        return span;
    }

    /** The tracepoint of a thread does not fire as it comes back, but a sample shows that it has. */
    @Nullable
    Span sampled(Moment at) {
        Span span = current(at, State.RUNNING);
        if (span == null || span.state == State.RUNNING || hasRecords) {
            return span;
        }
        Span running = begin(State.RUNNING, at, true);
        finish(span, span.state, at.time(), true);
        return running;
    }

    /** As {@link #sampled}, for the sample of a switch, which may come long after the thread came back. */
    void leaving(Moment at) {
        Span span = current(at, State.RUNNING);
        if (span != null && span.state != State.RUNNING && !hasRecords) {
            begin(State.RUNNING, at, true);
            finishUnseen(span, at.time());
        }
    }

    /** A thread has run, and its coming back was not seen. One that was ready has probably run for most of the span. */
    private void finishUnseen(Span span, long end) {
        finish(span, span.state == State.OFF ? State.OFF : State.UNKNOWN, end, true);
    }

    private void markRecorded(boolean asRecord) {
        hasRecords |= asRecord;
        if (!hasSwitches) {
            hasSwitches = true;
            early.forEach(sink);
            early.clear();
        }
    }

    /** A program is recorded from its exec on, with no switch that puts it on its CPU. */
    private void runs(Moment at) {
        Span before = open.get(at.tid());
        if (isOfThread(at) && (before == null || before.state == State.STARTING)) {
            hasExited.remove(at.tid());
            begin(State.RUNNING, at, true);
            if (machine().header().notes().waits().begin() != 0) {
                markRecorded(true);
            }
        }
    }

    /** False for the idle threads, for one that has gone, and for a record that the recorder made up. */
    private static boolean isOfThread(Moment at) {
        return at.tid() > 0 && at.time() > 0;
    }

    private Span begin(State state, Moment at, boolean isCut) {
        // A record can come after later ones, and must not take its thread back in time.
        Span before = open.get(at.tid());
        long start = before == null ? at.time() : Math.max(at.time(), before.start);
        Span span = new Span(machine().knownTask(at.pid(), at.tid()), state, at.cpu(), start, 0, isCut, false);
        open.put(at.tid(), span);
        return span;
    }

    private void finish(Span span, State state, long end, boolean isAssumed) {
        if (end > span.start) {
            // The name that it has now: a new thread starts with its parent's.
            Task task = machine().knownTask(span.task.pid(), span.task.tid());
            Span finished = new Span(task, state, span.cpu, span.start, end, span.isCut, isAssumed);
            if (hasSwitches) {
                sink.accept(finished);
            } else {
                early.add(finished);
            }
        }
    }

    /** The spans that have begun, and have no end yet. */
    List<Span> inOrder() {
        return List.copyOf(new TreeMap<>(open).values());
    }

    private Machine machine() {
        return requireNonNull(machine);
    }
}
