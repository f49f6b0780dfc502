package dev.pugmark.binary.dwarf;

import java.util.Arrays;

/** A growing list of address ranges, each with a number that says whose it is. Addresses are unsigned. */
final class Ranges {
    private long[] bounds = new long[16];
    private int[] owners = new int[8];
    private int size;

    /** An empty range is left out. */
    void add(long low, long high, int owner) {
        if (Long.compareUnsigned(low, high) >= 0) {
            return;
        }
        if (size == owners.length) {
            owners = Arrays.copyOf(owners, 2 * size);
            bounds = Arrays.copyOf(bounds, 4 * size);
        }
        bounds[2 * size] = low;
        bounds[2 * size + 1] = high;
        owners[size++] = owner;
    }

    int size() {
        return size;
    }

    long low(int index) {
        return bounds[2 * index];
    }

    long high(int index) {
        return bounds[2 * index + 1];
    }

    int owner(int index) {
        return owners[index];
    }

    /** The owner of the last range that holds the address, or {@link RangeIndex#NONE}. */
    int findLast(long address) {
        for (int i = size - 1; i >= 0; i--) {
            if (Long.compareUnsigned(address - low(i), high(i) - low(i)) < 0) {
                return owners[i];
            }
        }
        return RangeIndex.NONE;
    }
}
