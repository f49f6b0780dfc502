package dev.pugmark.analysis.branches;

import dev.pugmark.base.bytes.Bisection;
import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongArrays;
import java.util.ArrayList;
import java.util.List;

/** How many ranges hold each byte, kept as the places where that number changes. */
final class Steps {
    private final long[] starts;
    private final long[] counts;

    Steps(List<CountedCode.Range> ranges) {
        Long2LongOpenHashMap changes = new Long2LongOpenHashMap();
        for (CountedCode.Range range : ranges) {
            changes.addTo(range.first(), range.count());
            changes.addTo(range.last() + 1, -range.count());
        }
        starts = changes.keySet().toLongArray();
        LongArrays.quickSort(starts, Long::compareUnsigned);
        counts = new long[starts.length];
        for (int i = 0; i < starts.length; i++) {
            counts[i] = (i == 0 ? 0 : counts[i - 1]) + changes.get(starts[i]);
        }
    }

    long at(long offset) {
        int index = Bisection.last(starts.length, i -> Long.compareUnsigned(starts[i], offset) <= 0);
        return index < 0 ? 0 : counts[index];
    }

    List<CountedCode.Range> stretches() {
        List<CountedCode.Range> all = new ArrayList<>();
        for (int i = 0; i + 1 < starts.length; i++) {
            if (counts[i] > 0) {
                all.add(new CountedCode.Range(starts[i], starts[i + 1] - 1, counts[i]));
            }
        }
        return all;
    }
}
