package dev.pugmark.machine;

import java.util.ArrayList;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** An address space as it changes. A snapshot is made only when a sample needs one. */
final class Mappings {
    private final ArrayList<Mapping> sorted = new ArrayList<>();
    private @Nullable AddressSpace snapshot;

    AddressSpace snapshot() {
        if (snapshot == null) {
            snapshot = new AddressSpace(sorted);
        }
        return snapshot;
    }

    void copyFrom(Mappings other) {
        sorted.addAll(other.sorted);
        snapshot = other.snapshot;
    }

    /** The kernel does not report unmapping; a new mapping replaces whatever it overlaps. */
    void add(Mapping mapping) {
        if (mapping.start() != mapping.end()) {
            sorted.add(clear(mapping.start(), mapping.end()), mapping);
        }
    }

    /** Returns the index at which the hole is. */
    int clear(long start, long end) {
        snapshot = null;
        int first = AddressSpace.firstEndingAfter(sorted, start);
        int last = first;
        while (last < sorted.size() && Long.compareUnsigned(sorted.get(last).start(), end) < 0) {
            last++;
        }
        if (first == last) {
            return first;
        }
        Mapping left = sorted.get(first);
        Mapping right = sorted.get(last - 1);
        sorted.subList(first, last).clear();
        if (Long.compareUnsigned(right.end(), end) > 0) {
            sorted.add(first, right.narrowed(end, right.end()));
        }
        if (Long.compareUnsigned(left.start(), start) < 0) {
            sorted.add(first++, left.narrowed(left.start(), start));
        }
        return first;
    }

    void replaceAll(UnaryOperator<Mapping> change) {
        sorted.replaceAll(change);
        snapshot = null;
    }

    void removeIf(Predicate<Mapping> gone) {
        if (sorted.removeIf(gone)) {
            snapshot = null;
        }
    }
}
