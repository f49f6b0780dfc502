package dev.pugmark.report;

import dev.pugmark.profile.Context;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import org.jspecify.annotations.Nullable;

/** One line of a report. */
final class Row {
    final Context context;
    final String[] cells;
    /** The first entry and place that were counted in it. */
    final int entry;

    final int place;

    long selfSamples;
    long selfPeriod;
    long totalPeriod;
    /** How many of the profile's entries count in it. */
    int entries;
    /** The last entry that was counted, so that a recursive stack counts once. */
    int lastEntry = -1;
    /** The stacks of its graph, as {@link Branch} items; null if it gets none. */
    @Nullable
    LongArrayList stacks;

    Row(Context context, String[] cells, int entry, int place) {
        this.entry = entry;
        this.place = place;
        this.context = context;
        this.cells = cells;
    }
}
