package dev.pugmark.recording.records;

import java.util.List;

/** The name that perf gives an event whose recording does not name it. */
public final class EventNames {
    public static final int PAGE_FAULTS = 2;
    public static final int DUMMY = 9;

    private static final List<String> HARDWARE = List.of(
            "cycles",
            "instructions",
            "cache-references",
            "cache-misses",
            "branches",
            "branch-misses",
            "bus-cycles",
            "stalled-cycles-frontend",
            "stalled-cycles-backend",
            "ref-cycles");
    private static final List<String> SOFTWARE = List.of(
            "cpu-clock",
            "task-clock",
            "page-faults",
            "context-switches",
            "cpu-migrations",
            "minor-faults",
            "major-faults",
            "alignment-faults",
            "emulation-faults",
            "dummy",
            "bpf-output",
            "cgroup-switches");
    private static final List<String> CACHES =
            List.of("L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node");
    private static final List<String> ACCESSES = List.of("loads", "stores", "prefetches");
    private static final List<String> MISSES = List.of("load-misses", "store-misses", "prefetch-misses");

    private EventNames() {}

    public static String of(EventAttr attr) {
        String modifiers = modifiers(attr);
        return modifiers.isEmpty() || attr.type() == EventAttr.TYPE_TRACEPOINT
                ? base(attr)
                : base(attr) + ":" + modifiers;
    }

    private static String base(EventAttr attr) {
        long config = attr.config();
        return switch (attr.type()) {
            // On hybrid CPUs the upper half names the PMU.
            case EventAttr.TYPE_HARDWARE -> pick(HARDWARE, config & 0xffff_ffffL, "unknown-hardware");
            case EventAttr.TYPE_SOFTWARE -> pick(SOFTWARE, config, "unknown-software");
            case EventAttr.TYPE_TRACEPOINT -> "unknown tracepoint";
            case EventAttr.TYPE_HW_CACHE ->
                pick(CACHES, config & 0xff, "unknown-cache") + "-"
                        + pick((config >> 16 & 0xff) == 0 ? ACCESSES : MISSES, config >> 8 & 0xff, "unknown");
            case EventAttr.TYPE_RAW -> "raw 0x" + Long.toHexString(config);
            case EventAttr.TYPE_BREAKPOINT -> breakpoint(attr);
            default -> "unknown attr type: " + Integer.toUnsignedString(attr.type());
        };
    }

    private static String breakpoint(EventAttr attr) {
        long kind = attr.get(AttrField.BP_TYPE);
        return "mem:0x" + Long.toHexString(attr.get(AttrField.CONFIG1)) + ":" + ((kind & 1) != 0 ? "r" : "")
                + ((kind & 2) != 0 ? "w" : "") + ((kind & 4) != 0 ? "x" : "");
    }

    private static String modifiers(EventAttr attr) {
        return included(attr, "kuh", AttrField.EXCLUDE_KERNEL, AttrField.EXCLUDE_USER, AttrField.EXCLUDE_HV)
                + "p".repeat((int) attr.get(AttrField.PRECISE_IP))
                + included(attr, "HG", AttrField.EXCLUDE_HOST, AttrField.EXCLUDE_GUEST);
    }

    /** The letters of what is not excluded; none if nothing is. */
    private static String included(EventAttr attr, String letters, AttrField... exclusions) {
        StringBuilder kept = new StringBuilder();
        for (int i = 0; i < exclusions.length; i++) {
            if (!attr.is(exclusions[i])) {
                kept.append(letters.charAt(i));
            }
        }
        return kept.length() == letters.length() ? "" : kept.toString();
    }

    private static String pick(List<String> names, long index, String unknown) {
        return index >= 0 && index < names.size() ? names.get((int) index) : unknown;
    }
}
