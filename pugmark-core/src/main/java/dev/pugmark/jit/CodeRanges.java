package dev.pugmark.jit;

import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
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
        Map.Entry<Long, Range<T>> entry = byStart.floorEntry(address);
        Range<T> range = entry == null || address >= entry.getValue().end() ? null : entry.getValue();
        while (range != null && range.since() > time) {
            range = range.earlier();
        }
        return range == null ? null : range.code();
    }

    /** Null unless exactly one thing was ever there. */
    @Nullable
    T onlyOneAt(long address) {
        Map.Entry<Long, Range<T>> entry = byStart.floorEntry(address);
        Range<T> range = entry == null ? null : entry.getValue();
        return range != null && address < range.end() && range.earlier() == null ? range.code() : null;
    }

    /** What is there at the end, with the pieces of one code joined again. */
    void forEachLatest(Consumer<Range<T>> action) {
        Range<T> open = null;
        for (Range<T> range : byStart.values()) {
            if (open != null && open.end() == range.start() && open.code().equals(range.code())) {
                open = open.narrowed(open.start(), range.end());
            } else {
                if (open != null) {
                    action.accept(open);
                }
                open = range;
            }
        }
        if (open != null) {
            action.accept(open);
        }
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
