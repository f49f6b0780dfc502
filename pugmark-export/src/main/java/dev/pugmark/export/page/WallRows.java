package dev.pugmark.export.page;

import dev.pugmark.analysis.profile.Context;
import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.profile.SampleLog;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.export.stacks.Request;
import dev.pugmark.export.stacks.RowGroups;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The page's rows of wall time. Those of waits are the rows of waiting time too. Of too many, the longest keep their
 * own rows, and equal ones among the others are joined.
 */
final class WallRows {
    private static final int MAX_WHOLE_ROWS = 50_000;
    private static final int STRETCHES = 1000;

    final IntArrayList entries = new IntArrayList();
    final LongArrayList times = new LongArrayList();
    final LongArrayList samples = new LongArrayList();
    final LongArrayList periods = new LongArrayList();

    /** {@code lasts} is whether each row goes on from its time for as long as its period. */
    record Series(Context context, boolean lasts, int from, int to) {}

    final List<Series> series = new ArrayList<>();

    private final SampleLog log;
    private final NamedProfile<?> named;
    private final long shortest;
    private final long stretch;

    /** The profile is broken down {@linkplain Request#byState by state}. */
    WallRows(SampleLog log, NamedProfile<?> named) {
        this.log = log;
        this.named = named;
        shortest = shortestWhole(log);
        stretch = shortest == 0 ? 0 : Math.max(1, (log.lastTime() - log.firstTime()) / STRETCHES);
        int[] contexts = new int[named.contexts().size()];
        Arrays.setAll(contexts, index -> index);
        int[][] groups = RowGroups.grouped(log, named, contexts, contexts.length);
        for (int index : contexts) {
            add(named.contexts().get(index), groups[index], true);
            add(named.contexts().get(index), groups[index], false);
        }
    }

    private static long shortestWhole(SampleLog log) {
        if (log.size() <= MAX_WHOLE_ROWS) {
            return 0;
        }
        long[] lengths = new long[log.size()];
        Arrays.setAll(lengths, row -> log.samples(row) == 1 ? log.period(row) : 0);
        Arrays.sort(lengths);
        return lengths[lengths.length - MAX_WHOLE_ROWS] + 1;
    }

    private void add(Context context, int[] rows, boolean whole) {
        int from = entries.size();
        boolean lasts = Request.lasts(context);
        Int2IntOpenHashMap latestOfEntry = new Int2IntOpenHashMap();
        for (int row : rows) {
            if (whole != (lasts && log.samples(row) == 1 && log.time(row) != 0 && log.period(row) >= shortest)) {
                continue;
            }
            int entry = named.entryOf(log, row);
            int same = whole || stretch == 0 ? -1 : latestOfEntry.getOrDefault(entry, -1);
            if (same >= 0 && times.getLong(same) / stretch == log.time(row) / stretch) {
                samples.set(same, samples.getLong(same) + log.samples(row));
                periods.set(same, periods.getLong(same) + log.period(row));
            } else {
                latestOfEntry.put(entry, entries.size());
                entries.add(entry);
                times.add(log.time(row));
                samples.add(log.samples(row));
                periods.add(log.period(row));
            }
        }
        if (entries.size() > from) {
            series.add(new Series(context, whole, from, entries.size()));
        }
    }

    /** The length of the stretches within which rows were joined; 0 if none were. */
    long resolution() {
        return Math.max(stretch, log.resolution());
    }

    List<Finding> findings() {
        return stretch == 0
                ? List.of()
                : List.of(FindingKind.LEFT_OUT
                        .about(
                                "waiting and wall time",
                                "in waiting and wall time, equal samples and short waits within "
                                        + Math.ceilDiv(resolution(), 1000) + " us were given one time")
                        .consequence("; totals are exact")
                        .remedy(". Choose a part with --time to keep all times"));
    }
}
