package dev.pugmark.analysis.report;

import it.unimi.dsi.fastutil.longs.LongArrayList;

/** The stacks that agree up to one frame of a graph. Branches are split only as far as they are shown. */
public final class Branch {
    public final String label;
    /** Each is an entry of the profile and a position in its stack. */
    public final LongArrayList items = new LongArrayList();

    public long samples;
    public long period;

    Branch(String label) {
        this.label = label;
    }

    static long item(int entry, int position) {
        return (long) entry << 32 | Integer.toUnsignedLong(position);
    }

    public static int entry(long item) {
        return (int) (item >>> 32);
    }

    static int position(long item) {
        return (int) item;
    }
}
