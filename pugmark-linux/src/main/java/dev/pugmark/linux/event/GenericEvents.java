package dev.pugmark.linux.event;

import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.EventNames;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The events that the kernel numbers alike on every machine: hardware, software and cache. */
final class GenericEvents {
    static final int HARDWARE_COUNT = 10;
    static final int SOFTWARE_COUNT = 12;

    static final Map<String, String> ALIASES = Map.of(
            "cpu-cycles", "cycles",
            "branch-instructions", "branches",
            "idle-cycles-frontend", "stalled-cycles-frontend",
            "idle-cycles-backend", "stalled-cycles-backend",
            "faults", "page-faults",
            "cs", "context-switches",
            "migrations", "cpu-migrations");

    /** The spellings of each cache, operation and result, in the kernel's order. */
    private static final String[] CACHES = {
        "l1-dcache l1-d l1d l1-data",
        "l1-icache l1-i l1i l1-instruction",
        "llc l2",
        "dtlb d-tlb data-tlb",
        "itlb i-tlb instruction-tlb",
        "branch bpu btb bpc",
        "node"
    };

    private static final String[] OPERATIONS = {
        "load loads read", "store stores write", "prefetch prefetches speculative-read speculative-load"
    };
    private static final String[] RESULTS = {"refs reference ops access", "misses miss"};

    /** For each cache, a mask of the operations that make sense. */
    private static final int[] VALID_OPERATIONS = {7, 5, 7, 7, 1, 1, 7};

    private GenericEvents() {}

    static @Nullable EventSpec find(String name) {
        String canonical = ALIASES.getOrDefault(name, name);
        for (int type = EventAttr.TYPE_HARDWARE; type <= EventAttr.TYPE_SOFTWARE; type++) {
            for (int config = 0;
                    config < (type == EventAttr.TYPE_HARDWARE ? HARDWARE_COUNT : SOFTWARE_COUNT);
                    config++) {
                if (nameOf(type, config).equals(canonical)) {
                    EventSpec event = EventSpec.of(name, type, config);
                    return event.isClock()
                            ? event.withSetting(EventSpec.UNIT, "msec").withSetting(EventSpec.SCALE, "1e-6")
                            : event;
                }
            }
        }
        return cacheEvent(name);
    }

    /** Every generic event, under its usual name. */
    static List<EventSpec> all() {
        List<EventSpec> all = new ArrayList<>();
        for (int config = 0; config < HARDWARE_COUNT; config++) {
            all.add(numbered(EventAttr.TYPE_HARDWARE, config));
        }
        for (int config = 0; config < SOFTWARE_COUNT; config++) {
            all.add(numbered(EventAttr.TYPE_SOFTWARE, config));
        }
        for (int cache = 0; cache < CACHES.length; cache++) {
            for (int operation = 0; operation < OPERATIONS.length; operation++) {
                for (int result = 0; result < RESULTS.length && isValid(cache, operation); result++) {
                    all.add(numbered(EventAttr.TYPE_HW_CACHE, cache | operation << 8 | result << 16));
                }
            }
        }
        return all;
    }

    private static EventSpec numbered(int type, int config) {
        return EventSpec.of(nameOf(type, config), type, config);
    }

    private static String nameOf(int type, int config) {
        return EventNames.of(EventAttr.ZERO.with(AttrField.TYPE, type).with(AttrField.CONFIG, config));
    }

    /** {@code CACHE[-OPERATION][-RESULT]}. */
    private static @Nullable EventSpec cacheEvent(String name) {
        StringBuilder rest = new StringBuilder(name.toLowerCase(Locale.ROOT)).append('-');
        int cache = take(rest, CACHES);
        int operation = Math.max(0, take(rest, OPERATIONS));
        int result = Math.max(0, take(rest, RESULTS));
        return cache >= 0 && rest.isEmpty() && isValid(cache, operation)
                ? EventSpec.of(name, EventAttr.TYPE_HW_CACHE, cache | operation << 8 | result << 16)
                : null;
    }

    private static int take(StringBuilder rest, String[] choices) {
        for (int i = 0; i < choices.length; i++) {
            for (String spelling : choices[i].split(" ", -1)) {
                if (rest.indexOf(spelling + "-") == 0) {
                    rest.delete(0, spelling.length() + 1);
                    return i;
                }
            }
        }
        return -1;
    }

    private static boolean isValid(int cache, int operation) {
        return (VALID_OPERATIONS[cache] >> operation & 1) != 0;
    }
}
