package dev.pugmark.analysis.branches;

import dev.pugmark.machine.image.Image;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Counts by the addresses that ran, which takes one look-up for a branch and the range before it. Only the sums are
 * traced to their binaries. For one thread; several may fill one profile.
 */
final class RawCounts {
    /** As the start of a range or the target of a branch. */
    static final long NONE = -1;

    private static final int MAX_ROWS = 1 << 17;
    private static final int MAX_SPACES = 1 << 14;

    /** What a row counts. */
    enum Kind {
        /** A range, if it has a start, and the branch that ends it. */
        TAKEN,
        PASSED,
        /** A range that no branch ended. */
        CUT,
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

    /** Counts one, and returns its row. */
    int count(Kind kind, int space, long first, long from, int targetSpace, long to) {
        int row = table.row(from, to, first, (long) space << 32 | (long) targetSpace << 2 | codeOf(kind));
        table.add(row, CountedCode.COUNT, 1);
        return row;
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

    @SuppressWarnings("EnumOrdinal") // It never leaves this class.
    private static int codeOf(Kind kind) {
        return kind.ordinal();
    }

    private void handOver(int row) {
        long word = table.key(row, 3);
        Kind kind = KINDS[(int) word & 3];
        Space space = spaces.get((int) (word >>> 32));
        Place from = find(space, table.key(row, 0));
        Place to = find(spaces.get((int) word >>> 2), table.key(row, 1));
        boolean staysInside = from != null && to != null && from.image == to.image;
        if (to != null && !staysInside && kind == Kind.TAKEN) {
            profile.in(to.image).addBranch(source, CountedCode.OUTSIDE, to.offset, true, table, row);
        }
        if (from == null) {
            return;
        }
        CountedCode code = profile.in(from.image);
        long count = table.get(row, CountedCode.COUNT);
        if (kind == Kind.HITS) {
            code.addHits(from.offset, count);
        } else if (kind != Kind.CUT) {
            long target = to != null && staysInside ? to.offset : CountedCode.OUTSIDE;
            code.addBranch(source, from.offset, target, kind == Kind.TAKEN, table, row);
        }
        if (table.key(row, 2) != NONE) {
            Place first = find(space, table.key(row, 2));
            if (first != null && first.image == from.image) {
                code.addRange(source, first.offset, from.offset, count);
            } else {
                code.drop(CountedCode.Fault.OTHER_BINARY, count);
            }
        }
    }

    private static @Nullable Place find(Space space, long address) {
        return address == NONE ? null : space.find(address);
    }
}
