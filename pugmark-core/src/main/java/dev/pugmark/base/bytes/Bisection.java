package dev.pugmark.base.bytes;

import java.util.function.IntPredicate;

/** Binary search in whatever has indexes. */
public final class Bisection {
    private Bisection() {}

    /** The last index below {@code size} that passes, or -1. Those that pass come before all that do not. */
    public static int last(int size, IntPredicate passes) {
        int low = 0;
        for (int high = size; low < high; ) {
            int middle = (low + high) >>> 1;
            if (passes.test(middle)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low - 1;
    }
}
