package dev.pugmark.analysis.report;

import dev.pugmark.analysis.profile.Context;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import org.jspecify.annotations.Nullable;

/** One line of a report. */
public final class Row {
    public final Context context;
    public final String[] cells;
    /** The first entry and place that were counted in it. */
    final int entry;

    public final int place;

    public long selfSamples;
    public long selfPeriod;
    public long totalPeriod;
    /** How many of the profile's entries count in it. */
    public int entries;
    /** The last entry that was counted, so that a recursive stack counts once. */
    int lastEntry = -1;
    /** The stacks of its graph, as {@link Branch} items; null if it gets none. */
    @Nullable
    public LongArrayList stacks;

    Row(Context context, String[] cells, int entry, int place) {
        this.entry = entry;
        this.place = place;
        this.context = context;
        this.cells = cells;
    }
}
