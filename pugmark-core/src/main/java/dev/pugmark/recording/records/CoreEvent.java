package dev.pugmark.recording.records;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An event of one kind of core, on a processor that has several.
 *
 * @param kind the name of its PMU, such as {@code cpu_atom}
 * @param commonName what the same event is called whatever the kind
 */
public record CoreEvent(String kind, String commonName) {
    private static final Pattern NAME = Pattern.compile("((?:cpu|armv\\d|apple)_\\w+)(?:/([^/]*)/:?(\\w*))?");
    /** An encoding means something else to each kind of core. */
    private static final Pattern ENCODED = Pattern.compile("(r(0x)?\\p{XDigit}+|[^,]*=.*)(,.*)?");

    /** Null for any other event. */
    public static @Nullable CoreEvent of(String name, EventAttr attr) {
        Matcher parts = name.indexOf('/') < 0 ? null : NAME.matcher(name);
        if (parts != null && parts.matches()) {
            String common = parts.group(2) + (parts.group(3).isEmpty() ? "" : ":" + parts.group(3));
            return new CoreEvent(parts.group(1), ENCODED.matcher(parts.group(2)).matches() ? name : common);
        }
        return isGeneric(attr) && attr.config() >>> 32 != 0
                ? new CoreEvent("PMU " + (attr.config() >>> 32), name)
                : null;
    }

    /** Whether a name that the user gave is that of one kind's event. */
    public static boolean isNamed(String name) {
        return NAME.matcher(name).matches();
    }

    /** Without the upper half of a generic event's config, which names the PMU. */
    public static EventAttr onAnyKind(EventAttr attr) {
        return isGeneric(attr) ? attr.with(AttrField.CONFIG, attr.config() & 0xffff_ffffL) : attr;
    }

    /** Whether it counts the cycles of a clock, whose speed differs between the kinds. */
    public boolean isCycles() {
        return commonName.matches("(cpu[-_])?cycles([:,/].*)?");
    }

    private static boolean isGeneric(EventAttr attr) {
        return attr.type() == EventAttr.TYPE_HARDWARE || attr.type() == EventAttr.TYPE_HW_CACHE;
    }
}
