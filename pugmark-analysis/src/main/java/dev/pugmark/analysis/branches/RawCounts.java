package dev.pugmark.analysis.branches;

import dev.pugmark.machine.image.Image;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Counts by the addresses that ran, which takes one look-up for a branch and the range after it. Only the sums are
 * traced to their binaries. For one thread; several may fill one profile.
 */
final class RawCounts {
    /** As an end of a range or of a branch. */
    static final long NONE = -1;

    private static final int MAX_ROWS = 1 << 17;
    private static final int MAX_SPACES = 1 << 14;

    /** What a row counts. */
    enum Kind {
        /** A branch, and the range that began at its target, if that has an end. */
        TAKEN,
        PASSED,
        /** A range that no known branch led to. */
        RANGE,
        HITS
    }

    private static final Kind[] KINDS = Kind.values();

    /** An offset in a binary. */
    record Place(Image image, long offset) {}

    /** What gives addresses their meaning. */
    interface Space {
        /** Null if no binary is known to be there. */
        @Nullable
        Place find(long address);
    }

    final CountTable table = new CountTable(CountedCode.COUNTERS);
    private final BranchProfile profile;
    private final CountedCode.Source source;
    private final List<Space> spaces = new ArrayList<>();

    RawCounts(BranchProfile profile, CountedCode.Source source) {
        this.profile = profile;
        this.source = source;
    }

    /** The number holds until the next {@link #flush}. */
    int number(Space space) {
        spaces.add(space);
        return spaces.size() - 1;
    }

    /** Counts one. The range is from {@code to} to {@code last}, both in {@code targetSpace}. */
    void count(Kind kind, int space, long from, int targetSpace, long to, long last) {
        table.add(table.row(from, to, last, tag(kind, space, targetSpace)), CountedCode.COUNT, 1);
    }

    boolean isFull() {
        return table.size() > MAX_ROWS || spaces.size() > MAX_SPACES;
    }

    void flush() {
        synchronized (profile) {
            for (int i = 0; i < table.size(); i++) {
                handOver(table.rowAt(i));
            }
        }
        table.clear();
        spaces.clear();
    }

    /** The last word of a key, after the three addresses. */
    @SuppressWarnings("EnumOrdinal") // Only this class reads it.
    static long tag(Kind kind, int space, int targetSpace) {
        return (long) space << 32 | (long) targetSpace << 2 | kind.ordinal();
    }

    private void handOver(int row) {
        long word = table.key(row, 3);
        Kind kind = KINDS[(int) word & 3];
        Space targetSpace = spaces.get((int) word >>> 2);
        Place from = find(spaces.get((int) (word >>> 32)), table.key(row, 0));
        Place to = find(targetSpace, table.key(row, 1));
        long count = table.get(row, CountedCode.COUNT);
        if (from != null && kind == Kind.HITS) {
            profile.in(from.image).addHits(from.offset, count);
        } else if (from != null) {
            profile.in(from.image).addBranch(source, from.offset, seenFrom(from, to), kind == Kind.TAKEN, table, row);
        }
        if (to == null) {
            return;
        }
        long origin = seenFrom(to, from);
        if (origin == CountedCode.OUTSIDE && kind == Kind.TAKEN) {
            profile.in(to.image).addBranch(source, origin, to.offset, true, table, row);
        }
        if (table.key(row, 2) != NONE) {
            long last = seenFrom(to, find(targetSpace, table.key(row, 2)));
            if (last == CountedCode.OUTSIDE) {
                profile.in(to.image).drop(CountedCode.Fault.OTHER_BINARY, count);
            } else {
                profile.in(to.image).addRange(source, kind == Kind.RANGE ? to.offset : origin, to.offset, last, count);
            }
        }
    }

    private static long seenFrom(Place here, @Nullable Place other) {
        return other != null && other.image == here.image ? other.offset : CountedCode.OUTSIDE;
    }

    private static @Nullable Place find(Space space, long address) {
        return address == NONE ? null : space.find(address);
    }
}
