package dev.pugmark.binary.jit;

import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Which code was at an address, over time. Pieces are added in time order; reading is then safe from many threads. */
final class CodeRanges<T> {
    /** A stretch of addresses, with what it held from {@code since} on, and before that. */
    record Range<T>(
            long start,
            long end,
            long since,
            T code,
            @Nullable Range<T> earlier) {
        Range<T> narrowed(long from, long to) {
            return new Range<>(from, to, since, code, earlier);
        }
    }

    private final TreeMap<Long, Range<T>> byStart = new TreeMap<>();

    private long pieces;

    /** How many stretches are held, past ones included. */
    long pieces() {
        return pieces;
    }

    void add(long start, long size, long time, T code) {
        long end = start + size;
        if (end <= start) {
            return;
        }
        splitAt(start);
        splitAt(end);
        long at = start;
        while (at < end) {
            Map.Entry<Long, Range<T>> next = byStart.ceilingEntry(at);
            Range<T> replaced = next != null && next.getKey() == at ? next.getValue() : null;
            long to = replaced != null ? replaced.end() : next == null ? end : Math.min(end, next.getKey());
            byStart.put(at, new Range<>(at, to, time, code, replaced));
            pieces++;
            at = to;
        }
    }

    /** Null if nothing was there yet. */
    @Nullable
    T at(long address, long time) {
        Range<T> range = history(address);
        while (range != null && range.since() > time) {
            range = range.earlier();
        }
        return range == null ? null : range.code();
    }

    /** What is at an address in the end, with all that was there before; null if nothing ever was. */
    @Nullable
    Range<T> history(long address) {
        Map.Entry<Long, Range<T>> entry = byStart.floorEntry(address);
        return entry == null || address >= entry.getValue().end() ? null : entry.getValue();
    }

    /** Null unless exactly one thing was ever there. */
    @Nullable
    T onlyOneAt(long address) {
        Range<T> range = history(address);
        return range != null && range.earlier() == null ? range.code() : null;
    }

    private void splitAt(long address) {
        Map.Entry<Long, Range<T>> entry = byStart.lowerEntry(address);
        if (entry != null && entry.getValue().end() > address) {
            Range<T> range = entry.getValue();
            byStart.put(range.start(), range.narrowed(range.start(), address));
            byStart.put(address, range.narrowed(address, range.end()));
        }
    }
}
