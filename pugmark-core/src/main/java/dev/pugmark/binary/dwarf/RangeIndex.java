package dev.pugmark.binary.dwarf;

import dev.pugmark.base.bytes.Bisection;
import it.unimi.dsi.fastutil.ints.IntArrays;

/** Ranges sorted for look-up. Where they overlap, the one that starts last wins, and among those the first added. */
final class RangeIndex {
    static final int NONE = -1;

    // Addresses are kept with the top bit flipped, so that signed comparison orders them.
    private final long[] lows;
    private final long[] highs;
    private final int[] owners;
    /** The nearest earlier range that ends after this one, or NONE. */
    private final int[] enclosing;

    RangeIndex(Ranges ranges) {
        this(ranges, false);
    }

    RangeIndex(Ranges ranges, boolean lastAddedWins) {
        int size = ranges.size();
        int[] order = new int[size];
        for (int i = 0; i < size; i++) {
            order[i] = i;
        }
        IntArrays.mergeSort(order, (a, b) -> {
            int byAddress = Long.compareUnsigned(ranges.low(a), ranges.low(b));
            return byAddress != 0 ? byAddress : lastAddedWins ? a - b : b - a;
        });
        lows = new long[size];
        highs = new long[size];
        owners = new int[size];
        enclosing = new int[size];
        for (int i = 0; i < size; i++) {
            lows[i] = ranges.low(order[i]) ^ Long.MIN_VALUE;
            highs[i] = ranges.high(order[i]) ^ Long.MIN_VALUE;
            owners[i] = ranges.owner(order[i]);
            enclosing[i] = endingAfter(highs[i], i - 1);
        }
    }

    /** The owner of the range that holds the address, or {@link #NONE}. */
    int find(long address) {
        long key = address ^ Long.MIN_VALUE;
        int found = endingAfter(key, Bisection.last(lows.length, i -> lows[i] <= key));
        return found == NONE ? NONE : owners[found];
    }

    private int endingAfter(long key, int start) {
        int index = start;
        while (index != NONE && highs[index] <= key) {
            index = enclosing[index];
        }
        return index;
    }
}
