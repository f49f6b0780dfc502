package dev.pugmark.recording.records;

import java.util.List;
import java.util.StringJoiner;

/** The {@code data_src} word of a memory sample: what was done, and where the data came from. The words are perf's. */
public final class DataSource {
    public static final long NO_ACCESS = 1;
    public static final long LOAD = 2;
    public static final long STORE = 4;
    public static final long REMOTE = 1L << 37;
    public static final long FROM_PEER = 2L << 38;
    public static final long SNOOP_UNKNOWN = 1L << 19;
    public static final long SNOOP_NONE = 2L << 19;
    public static final long SNOOP_HIT = 4L << 19;
    public static final long SNOOP_MODIFIED = 16L << 19;
    public static final long LEVEL_UNKNOWN = 15L << 33 | 1 << 5;

    public static final int L1 = 1;
    public static final int L2 = 2;
    public static final int L3 = 3;
    public static final int IO = 10;
    public static final int ANY_CACHE = 11;
    public static final int FILL_BUFFER = 12;
    public static final int RAM = 13;

    private static final int LEVEL_SHIFT = 5;
    private static final int TLB_SHIFT = 26;
    private static final int NUMBER_SHIFT = 33;
    private static final int HIT = 2;
    private static final int MISS = 4;
    private static final List<String> OPERATIONS = List.of("N/A", "LOAD", "STORE", "PFETCH", "EXEC");
    private static final List<String> LEVEL_BITS = List.of(
            "L1",
            "LFB/MAB",
            "L2",
            "L3",
            "Local RAM",
            "Remote RAM (1 hop)",
            "Remote RAM (2 hops)",
            "Remote Cache (1 hop)",
            "Remote Cache (2 hops)",
            "I/O",
            "Uncached");
    private static final List<String> LEVEL_NUMBERS = List.of(
            "",
            "L1",
            "L2",
            "L3",
            "L4",
            "L2 MHB",
            "Memory-side Cache",
            "L0",
            "Uncached",
            "CXL",
            "I/O",
            "Any cache",
            "LFB/MAB",
            "RAM",
            "PMEM",
            "");
    private static final List<String> HOPS =
            List.of("", "core, same node ", "node, same socket ", "socket, same board ", "board ", "", "", "");

    private DataSource() {}

    public static long level(int number) {
        return (long) number << NUMBER_SHIFT;
    }

    public static long level(int number, boolean hit) {
        return level(number) | (hit ? HIT : MISS) << LEVEL_SHIFT;
    }

    public static boolean hasSnoop(long source) {
        return (source >>> 19 & 0x1f) != 0;
    }

    /** A TLB access, which may have needed a walk. */
    public static long tlb(boolean missed) {
        return (long) (0x20 | (missed ? MISS : HIT)) << TLB_SHIFT;
    }

    public static String describe(long source) {
        return "|OP " + operation(source) + "|LVL " + levelOf(source) + "|SNP " + snoop(source) + "|TLB "
                + tlbOf(source) + "|LCK " + locked(source) + "|BLK " + blocked(source);
    }

    public static String operation(long source) {
        return (source & 0x1f) == 0 ? "No" : OPERATIONS.get(Long.numberOfTrailingZeros(source));
    }

    /** Newer kernels give a level's number; older ones, a bit for each level. */
    public static String levelOf(long source) {
        long bits = source >>> LEVEL_SHIFT;
        String outcome = (bits & MISS) != 0 ? " miss" : (bits & HIT) != 0 ? " hit" : " ";
        String numbered = LEVEL_NUMBERS.get((int) (source >>> NUMBER_SHIFT & 15));
        if (!numbered.isEmpty()) {
            return ((source & REMOTE) != 0 ? "Remote " : "") + HOPS.get((int) (source >>> 43 & 7)) + numbered + outcome;
        }
        String levels = (bits & 1) != 0 ? "" : names(bits >>> 3, LEVEL_BITS, " or ");
        return levels.isEmpty() ? "N/A" : levels + outcome;
    }

    public static String snoop(long source) {
        return orNotAvailable(names(
                (source >>> 19 & 0x1f) | (source >>> 38 & 3) << 5,
                List.of("N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer"),
                " or "));
    }

    public static String tlbOf(long source) {
        long bits = source >>> TLB_SHIFT;
        return orNotAvailable(
                        names((bits & 1) | (bits >>> 2 & 0x1e), List.of("N/A", "L1", "L2", "Walker", "Fault"), " or "))
                + ((bits & HIT) != 0 ? " hit" : "")
                + ((bits & MISS) != 0 ? " miss" : "");
    }

    public static String locked(long source) {
        return (source >>> 24 & 1) != 0 ? "N/A" : (source >>> 25 & 1) != 0 ? "Yes" : "No";
    }

    public static String blocked(long source) {
        return " "
                + ((source >>> 40 & 1) != 0
                        ? "N/A"
                        : orNotAvailable(names(source >>> 41, List.of("Data", "Addr"), " ")));
    }

    private static String names(long bits, List<String> names, String separator) {
        StringJoiner set = new StringJoiner(separator);
        for (int bit = 0; bit < names.size(); bit++) {
            if ((bits >>> bit & 1) != 0) {
                set.add(names.get(bit));
            }
        }
        return set.toString();
    }

    private static String orNotAvailable(String text) {
        return text.isEmpty() ? "N/A" : text;
    }
}
