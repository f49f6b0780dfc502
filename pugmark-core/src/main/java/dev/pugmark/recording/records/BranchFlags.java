package dev.pugmark.recording.records;

import java.nio.ByteOrder;

/** The third word of an entry in a branch stack, as a little-endian machine lays it out. */
public final class BranchFlags {
    public static final long MISPREDICTED = 1;
    public static final long PREDICTED = 2;
    /** No kernel sets it. Like perf, we do in the samples that we make of SPE's records. */
    public static final long NOT_TAKEN = 1L << 33;

    /** The widths of its bit fields. */
    private static final int[] FIELDS = {1, 1, 1, 1, 16, 4, 2, 4, 3, 1};

    private BranchFlags() {}

    public static boolean isNotTaken(long flags) {
        return (flags & NOT_TAKEN) != 0;
    }

    /** Since the branch before; 0 if the processor does not tell. */
    public static int cycles(long flags) {
        return (int) (flags >>> 4) & 0xffff;
    }

    /** The word that a machine of this byte order would write. */
    public static long inOrder(long flags, ByteOrder order) {
        long word = 0;
        int at = 0;
        for (int bits : FIELDS) {
            word |= (flags >>> at & ((1L << bits) - 1)) << (order == ByteOrder.BIG_ENDIAN ? 64 - at - bits : at);
            at += bits;
        }
        return word;
    }

    /** A big-endian machine fills the word from its other end. */
    static long ofBigEndian(long word) {
        long flags = 0;
        int at = 0;
        for (int bits : FIELDS) {
            flags |= (word >>> (64 - at - bits) & ((1L << bits) - 1)) << at;
            at += bits;
        }
        return flags;
    }
}
