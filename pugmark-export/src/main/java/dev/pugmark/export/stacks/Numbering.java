package dev.pugmark.export.stacks;

import it.unimi.dsi.fastutil.objects.Object2IntOpenHashMap;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Numbers values from 0, in the order in which they are first seen. */
public final class Numbering<T> {
    private final Object2IntOpenHashMap<T> numbers = new Object2IntOpenHashMap<>();
    private final List<T> values = new ArrayList<>();

    public int of(T value) {
        int number = numbers.getOrDefault(value, -1);
        if (number < 0) {
            number = values.size();
            numbers.put(value, number);
            values.add(value);
        }
        return number;
    }

    public int size() {
        return values.size();
    }

    /** It grows with the numbering. */
    public List<T> values() {
        return Collections.unmodifiableList(values);
    }
}
