package dev.pugmark.export.page;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Json;
import dev.pugmark.export.stacks.Numbering;
import dev.pugmark.export.stacks.Threads;
import dev.pugmark.machine.state.Task;
import dev.pugmark.pass.ThreadStates;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The threads' states, for the page's timeline. Of too many, short ones that follow one another are joined. */
final class Spans implements Consumer<ThreadStates.Span> {
    private static final int MAX_SPANS = 100_000;

    /** Spans that joining at this length does not lessen are those of very many threads, and are all kept. */
    private static final long LONGEST_JOINED = 1L << 40;

    /** What the page draws. The code is an index into the list in states.js. */
    private enum Kind {
        RUNNING(0),
        READY(1),
        BLOCKED(2),
        UNKNOWN(3),
        JOINED(4);

        private final int code;

        Kind(int code) {
            this.code = code;
        }
    }

    /** One state of a thread, or several short ones. */
    static final class Span {
        private final int thread;
        private final long start;
        private long end;
        private Kind kind;
        private long running;
        private String note;
        private ThreadStates.@Nullable Waker waker;
        private int story = -1;

        private Span(int thread, ThreadStates.Span span) {
            this.thread = thread;
            start = span.start();
            end = span.end();
            kind = switch (span.state()) {
                case RUNNING -> Kind.RUNNING;
                case PREEMPTED, READY -> Kind.READY;
                case BLOCKED -> Kind.BLOCKED;
                case UNKNOWN -> Kind.UNKNOWN;
            };
            running = kind == Kind.RUNNING ? end - start : 0;
            note = span.note().isEmpty() && span.state() == ThreadStates.State.PREEMPTED ? "preempted" : span.note();
            waker = span.waker();
        }

        /** Its number among the {@link WaitStories}. */
        void tell(int number) {
            story = number;
        }
    }

    private final Threads threads;
    private final Int2ObjectOpenHashMap<List<Span>> byTid = new Int2ObjectOpenHashMap<>();
    private int count;
    private long shortest;
    private long first = Long.MAX_VALUE;
    private long last;

    Spans(Threads threads) {
        this.threads = threads;
    }

    @Override
    public void accept(ThreadStates.Span span) {
        first = Math.min(first, span.start());
        last = Math.max(last, span.end());
        append(
                byTid.computeIfAbsent(span.task().tid(), _ -> new ArrayList<>()),
                new Span(threads.of(span.task()), span));
        while (count > MAX_SPANS && shortest < LONGEST_JOINED) {
            shortest = Math.max(1000, 2 * shortest);
            count = 0;
            for (List<Span> spans : byTid.values()) {
                List<Span> before = List.copyOf(spans);
                spans.clear();
                before.forEach(each -> append(spans, each));
            }
        }
    }

    private void append(List<Span> spans, Span span) {
        Span before = spans.isEmpty() ? null : spans.getLast();
        if (before == null
                || before.end != span.start
                || before.thread != span.thread
                || !isShort(before)
                || !isShort(span)) {
            spans.add(span);
            count++;
            return;
        }
        before.kind = Kind.JOINED;
        before.end = span.end;
        before.running += span.running;
        before.note = "";
        before.waker = null;
    }

    /** A hole in the recording stays marked. */
    private boolean isShort(Span span) {
        return span.kind == Kind.JOINED || (span.kind != Kind.UNKNOWN && span.end - span.start < shortest);
    }

    /** The span of a wait; null if that was joined. Any thread may ask, once all spans are in. */
    @Nullable
    Span find(int tid, long start) {
        List<Span> spans = byTid.getOrDefault(tid, List.of());
        for (int low = 0, high = spans.size(); low < high; ) {
            int middle = (low + high) >>> 1;
            Span span = spans.get(middle);
            if (span.start == start) {
                return span.kind == Kind.READY || span.kind == Kind.BLOCKED ? span : null;
            } else if (span.start < start) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return null;
    }

    /** 0 if there are none. */
    long firstTime() {
        return Math.min(first, last);
    }

    long lastTime() {
        return last;
    }

    List<Finding> findings() {
        return shortest == 0
                ? List.of()
                : List.of(FindingKind.LEFT_OUT
                        .about(
                                "the timeline",
                                "the timeline joins runs and waits of less than " + shortest / 1000 + " us")
                        .remedy("; --time chooses a part, and export --format perfetto has them all"));
    }

    Map<String, @Nullable Object> toData(PackedNumbers columns, long origin) {
        List<Span> all = byTid.values().stream()
                .flatMap(List::stream)
                .sorted(Comparator.comparingInt(span -> span.thread))
                .toList();
        Numbering<String> notes = new Numbering<>();
        return Json.object(
                "thread", columns.addSteps(count, index -> all.get(index).thread),
                "gap",
                        columns.add(
                                count, index -> all.get(index).start - (index == 0 ? origin : all.get(index - 1).end)),
                "duration", columns.add(count, index -> all.get(index).end - all.get(index).start),
                "kind", columns.add(count, index -> all.get(index).kind.code),
                "running", columns.add(count, index -> all.get(index).kind == Kind.JOINED ? all.get(index).running : 0),
                "note", columns.add(count, index -> notes.of(all.get(index).note)),
                "waker", columns.add(count, index -> numberOf(all.get(index).waker)),
                "story", columns.add(count, index -> all.get(index).story),
                "notes", notes.values());
    }

    /** Its thread; -1 for none, and -2 for an interrupt. */
    private int numberOf(ThreadStates.@Nullable Waker waker) {
        Task task = waker == null ? null : waker.task();
        return waker == null ? -1 : task == null ? -2 : threads.of(task);
    }
}
