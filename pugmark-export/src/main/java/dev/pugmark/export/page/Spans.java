package dev.pugmark.export.page;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Json;
import dev.pugmark.export.stacks.Threads;
import dev.pugmark.pass.CpuSpans;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;

/** The times at which threads were off their CPUs, for the page's timeline. Of too many, it keeps the longest. */
final class Spans implements Consumer<CpuSpans.Span> {
    private static final int MAX_SPANS = 200_000;

    private record Wait(int thread, long start, long end, boolean wasPreempted) {}

    private final Threads threads;
    private final List<Wait> waits = new ArrayList<>();
    private long shortest;
    private long first = Long.MAX_VALUE;
    private long last;

    Spans(Threads threads) {
        this.threads = threads;
    }

    @Override
    public void accept(CpuSpans.Span span) {
        first = Math.min(first, span.start());
        last = Math.max(last, span.end());
        int thread = threads.of(span.task());
        if (span.state() != CpuSpans.State.RUNNING && span.end() - span.start() >= shortest) {
            waits.add(new Wait(thread, span.start(), span.end(), span.state() == CpuSpans.State.PREEMPTED));
        }
        while (waits.size() > MAX_SPANS) {
            shortest = Math.max(1000, 2 * shortest);
            waits.removeIf(wait -> wait.end - wait.start < shortest);
        }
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
                        .about("the timeline", "the timeline leaves out waits of less than " + shortest / 1000 + " us")
                        .remedy("; export --format perfetto has them all"));
    }

    Object toData(PackedNumbers columns, long origin) {
        waits.sort(Comparator.comparingInt(Wait::thread));
        int count = waits.size();
        return Json.object(
                "thread", columns.addSteps(count, index -> waits.get(index).thread),
                "start", columns.addSteps(count, index -> waits.get(index).start - origin),
                "duration", columns.add(count, index -> waits.get(index).end - waits.get(index).start),
                "preempted", columns.add(count, index -> waits.get(index).wasPreempted ? 1 : 0));
    }
}
