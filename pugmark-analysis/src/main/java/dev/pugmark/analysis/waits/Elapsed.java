package dev.pugmark.analysis.waits;

import dev.pugmark.pass.CpuSpans;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.function.Consumer;

/** How long a recording lasted, and for how much of that none of its threads worked. Give it every span. */
public final class Elapsed implements Consumer<CpuSpans.Span> {
    /** Stretches of time that may overlap. */
    private static final class Stretches {
        private final LongArrayList starts = new LongArrayList();
        private final LongArrayList ends = new LongArrayList();

        void add(long start, long end) {
            starts.add(start);
            ends.add(end);
        }

        long uncovered(long first, long last) {
            starts.unstableSort(null);
            ends.unstableSort(null);
            long none = 0;
            long covered = first;
            for (int i = 0; i < starts.size(); i++) {
                none += Math.max(0, starts.getLong(i) - covered);
                covered = ends.getLong(i);
            }
            return none + Math.max(0, last - covered);
        }
    }

    private final Stretches running = new Stretches();
    private final Stretches notBlocked = new Stretches();
    private long first = Long.MAX_VALUE;
    private long last;

    @Override
    public void accept(CpuSpans.Span span) {
        include(span.start(), span.end());
        if (span.state() == CpuSpans.State.RUNNING) {
            running.add(span.start(), span.end());
        }
        if (span.state() != CpuSpans.State.OFF) {
            notBlocked.add(span.start(), span.end());
        }
    }

    public long nanos() {
        return Math.max(0, last - first);
    }

    /** The part in which no thread was on a CPU. */
    public long noneRunning() {
        return running.uncovered(first, last);
    }

    /** The part in which no thread wanted one either. Other load on the machine does not add to this. */
    public long allBlocked() {
        return notBlocked.uncovered(first, last);
    }

    void include(long start, long end) {
        first = Math.min(first, start);
        last = Math.max(last, end);
    }

    void ranThroughout() {
        running.add(first, last);
        notBlocked.add(first, last);
    }
}
