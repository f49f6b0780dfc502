package dev.pugmark.analysis.profile;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongArrays;
import java.util.Arrays;

/**
 * A profile's samples one by one, in the recording's order. To bound its memory, a log that grows too long joins the
 * equal samples of a stretch of time into one row; totals stay exact.
 */
public final class SampleLog {
    private static final int DEFAULT_LIMIT = 1 << 21;
    /** The stretches of time that the first joining makes. */
    private static final int FIRST_STRETCHES = 1 << 14;
    /** With fewer stretches than this no timeline is left, so the log grows instead. */
    private static final int FEWEST_STRETCHES = 1 << 7;

    private static final int PAGE_BITS = 12;

    /** Takes no memory for as long as all its values are equal. */
    private static final class Column {
        private long[] values = {};
        private long constant;

        long get(int row) {
            return values.length == 0 ? constant : values[row];
        }

        /** {@code rows} is how many there are, this one included. */
        void set(int row, long value, int rows) {
            if (values.length == 0 && (rows == 1 || value == constant)) {
                constant = value;
                return;
            }
            if (values.length == 0) {
                values = new long[rows];
                Arrays.fill(values, constant);
            } else if (row >= values.length) {
                values = LongArrays.grow(values, rows);
            }
            values[row] = value;
        }
    }

    private final IntArrayList entries = new IntArrayList();
    private final Column times = new Column();
    private final Column counts = new Column();
    private final Column periods = new Column();
    private final Column addresses = new Column();
    private final Column physicalAddresses = new Column();
    private final Column parts = new Column();
    private int limit;
    private long first = Long.MAX_VALUE;
    private long last;
    private long resolution;

    SampleLog() {
        this(DEFAULT_LIMIT);
    }

    SampleLog(int limit) {
        this.limit = limit;
    }

    public int size() {
        return entries.size();
    }

    /** For {@link NamedProfile#entryOf}. */
    int entry(int row) {
        return entries.getInt(row);
    }

    /** In nanoseconds; 0 if it is not known. */
    public long time(int row) {
        return times.get(row);
    }

    public long samples(int row) {
        return counts.get(row);
    }

    public long period(int row) {
        return periods.get(row);
    }

    /** The data address; 0 if there is none. */
    public long address(int row) {
        return addresses.get(row);
    }

    public long physicalAddress(int row) {
        return physicalAddresses.get(row);
    }

    /** The part of a trace in which the row's instructions were counted; 0 if there is none. */
    public long part(int row) {
        return parts.get(row);
    }

    /** The earliest time that is known; 0 if none is. */
    public long firstTime() {
        return Math.min(first, last);
    }

    public long lastTime() {
        return last;
    }

    /** The length of the stretches of time within which samples were joined; 0 if none were. */
    public long resolution() {
        return resolution;
    }

    void add(int entry, long time, long count, long period, long address, long physicalAddress, long part) {
        if (size() == limit) {
            shrink();
        }
        if (time > 0) {
            first = Math.min(first, time);
            last = Math.max(last, time);
        }
        entries.add(entry);
        set(size() - 1, Math.max(0, time), count, period, address, physicalAddress, part);
    }

    void move(int row, int entry, long period) {
        entries.set(row, entry);
        periods.set(row, period, size());
    }

    private void set(int row, long time, long count, long period, long address, long physicalAddress, long part) {
        int rows = size();
        times.set(row, time, rows);
        counts.set(row, count, rows);
        periods.set(row, period, rows);
        addresses.set(row, address, rows);
        physicalAddresses.set(row, physicalAddress, rows);
        parts.set(row, part, rows);
    }

    private void shrink() {
        long span = last - firstTime();
        resolution = Math.max(resolution, Math.max(1, Long.highestOneBit(span / FIRST_STRETCHES)));
        join();
        while (size() > limit / 2 && resolution <= span / FEWEST_STRETCHES / 2) {
            resolution *= 2;
            join();
        }
        limit = Math.max(limit, size() + size() / 2 + 1);
    }

    private void join() {
        Long2IntOpenHashMap rowOfKey = new Long2IntOpenHashMap();
        long stretch = -1;
        int kept = 0;
        for (int row = 0; row < size(); row++) {
            if (time(row) / resolution != stretch) {
                stretch = time(row) / resolution;
                // Clearing costs as much as the largest stretch so far did.
                rowOfKey = new Long2IntOpenHashMap();
            }
            long key = ((address(row) >>> PAGE_BITS) + part(row)) * 0x9e3779b97f4a7c15L + entry(row);
            int same = rowOfKey.getOrDefault(key, -1);
            if (same >= 0 && isAlike(same, row)) {
                counts.set(same, samples(same) + samples(row), size());
                periods.set(same, period(same) + period(row), size());
            } else {
                entries.set(kept, entry(row));
                set(kept, time(row), samples(row), period(row), address(row), physicalAddress(row), part(row));
                rowOfKey.put(key, kept++);
            }
        }
        entries.size(kept);
    }

    private boolean isAlike(int one, int other) {
        return entry(one) == entry(other)
                && part(one) == part(other)
                && (address(one) ^ address(other)) >>> PAGE_BITS == 0
                && (physicalAddress(one) ^ physicalAddress(other)) >>> PAGE_BITS == 0;
    }
}
