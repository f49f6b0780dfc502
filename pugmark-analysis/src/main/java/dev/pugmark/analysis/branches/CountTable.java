package dev.pugmark.analysis.branches;

import dev.pugmark.recording.records.BranchFlags;
import java.util.Arrays;

/** Rows of counters under keys of four words, in the order in which they came. It makes no object for a row. */
final class CountTable {
    private static final int KEY_WORDS = 4;

    private final int width;
    private long[] rows;
    /** Where a row starts, plus one; 0 is free. */
    private int[] slots = new int[16];

    private int size;

    CountTable(int counters) {
        width = KEY_WORDS + counters;
        rows = new long[4 * width];
    }

    int size() {
        return size;
    }

    /** Where the row of this number starts. */
    int rowAt(int number) {
        return number * width;
    }

    long key(int row, int word) {
        return rows[row + word];
    }

    long get(int row, int counter) {
        return rows[row + KEY_WORDS + counter];
    }

    void add(int row, int counter, long amount) {
        rows[row + KEY_WORDS + counter] += amount;
    }

    /** Counts one entry of a branch stack in a row that has a branch's counters. */
    void addBranch(int row, long flags) {
        // Arithmetic, since jumps on these flags would be as hard to predict as the branches were.
        long cycles = BranchFlags.cycles(flags);
        long[] words = rows;
        words[row + KEY_WORDS + CountedCode.COUNT]++;
        words[row + KEY_WORDS + CountedCode.JUDGED] += (flags | flags >>> 1) & 1;
        words[row + KEY_WORDS + CountedCode.MISPREDICTED] += flags & BranchFlags.MISPREDICTED;
        words[row + KEY_WORDS + CountedCode.TIMED] += -cycles >>> 63;
        words[row + KEY_WORDS + CountedCode.CYCLES] += cycles;
    }

    int row(long a, long b) {
        return row(a, b, 0, 0);
    }

    /** Where the row of a key starts. It is added if it is new. */
    int row(long a, long b, long c, long d) {
        int[] index = slots;
        long[] words = rows;
        int mask = index.length - 1;
        for (int slot = hash(a, b, c, d) & mask; ; slot = (slot + 1) & mask) {
            int row = index[slot] - 1;
            if (row < 0) {
                return append(slot, a, b, c, d);
            } else if (words[row] == a && words[row + 1] == b && words[row + 2] == c && words[row + 3] == d) {
                return row;
            }
        }
    }

    void clear() {
        Arrays.fill(rows, 0, size * width, 0);
        Arrays.fill(slots, 0);
        size = 0;
    }

    private int append(int slot, long a, long b, long c, long d) {
        int row = size++ * width;
        if (row == rows.length) {
            rows = Arrays.copyOf(rows, 2 * row);
        }
        rows[row] = a;
        rows[row + 1] = b;
        rows[row + 2] = c;
        rows[row + 3] = d;
        slots[slot] = row + 1;
        // Slots are small beside rows, and each collision is a jump that the processor gets wrong.
        if (8 * size > slots.length) {
            rehash();
        }
        return row;
    }

    private void rehash() {
        slots = new int[2 * slots.length];
        int mask = slots.length - 1;
        for (int row = 0; row < size * width; row += width) {
            int slot = hash(rows[row], rows[row + 1], rows[row + 2], rows[row + 3]) & mask;
            while (slots[slot] != 0) {
                slot = (slot + 1) & mask;
            }
            slots[slot] = row + 1;
        }
    }

    private static int hash(long a, long b, long c, long d) {
        return (int) ((a * 0x9e3779b97f4a7c15L + b * 0xc2b2ae3d27d4eb4fL + (c + 31 * d) * 0xd6e8feb86659fd93L) >>> 34);
    }
}
