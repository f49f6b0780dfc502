package dev.pugmark.trace.flow;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** A value as it changed over time. */
final class History<T> {
    private final LongArrayList times = new LongArrayList(2);
    private final List<T> values = new ArrayList<>(2);

    void add(long time, T value) {
        if (!values.isEmpty() && time <= times.getLong(size() - 1)) {
            values.set(size() - 1, value);
        } else {
            times.add(time);
            values.add(value);
        }
    }

    int size() {
        return values.size();
    }

    /** The first value also stands for the time before it. */
    int indexAt(long time) {
        int found = Arrays.binarySearch(times.elements(), 0, times.size(), time);
        return found >= 0 ? found : Math.max(0, -found - 2);
    }

    T get(int index) {
        return values.get(index);
    }

    long endOf(int index) {
        return index + 1 < size() ? times.getLong(index + 1) : Long.MAX_VALUE;
    }
}
