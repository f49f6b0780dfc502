package dev.pugmark.linux.event;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.host.Cpus;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.recording.records.AttrField;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One source of events, as a folder of sysfs describes it. */
public record Pmu(String name, Path folder) {
    private static final List<String> ALIAS_ATTRIBUTES = List.of(".scale", ".unit", ".per-pkg", ".snapshot");

    public int type() {
        long type = KernelFiles.number(folder + "/type", -1);
        if (type < 0) {
            throw new PugmarkException(folder + "/type does not hold the PMU's number");
        }
        return (int) type;
    }

    /** Whether it is a processor's own PMU, which counts the generic events. */
    public boolean isCore() {
        return name.equals("cpu") || name.equals("cpum_cf") || Files.exists(folder.resolve("cpus"));
    }

    /** Whether it is a kind of core of which none is online. */
    public boolean isOffline() {
        return Files.exists(folder.resolve("cpus")) && file("cpus").isEmpty();
    }

    /** The CPUs on which its events are opened; empty if any will do. */
    public List<Integer> cpus() {
        return Cpus.parse(KernelFiles.text(folder.resolve(isCore() ? "cpus" : "cpumask")));
    }

    /** The text of one of its files, such as {@code caps/max_precise}; "" if it has none. */
    public String file(String path) {
        return KernelFiles.text(folder.resolve(path));
    }

    public List<String> formats() {
        return KernelFiles.names(folder.resolve("format"));
    }

    /** The names of its events. */
    public List<String> aliases() {
        List<String> aliases = new ArrayList<>();
        for (String alias : KernelFiles.names(folder.resolve("events"))) {
            if (!ALIAS_ATTRIBUTES.contains(alias.substring(Math.max(0, alias.lastIndexOf('.'))))) {
                aliases.add(alias);
            }
        }
        return aliases;
    }

    /** The alias as sysfs spells it. */
    public @Nullable String findAlias(String wanted) {
        for (String alias : aliases()) {
            if (alias.equalsIgnoreCase(wanted)) {
                return alias;
            }
        }
        return null;
    }

    /** Puts a value in the bits that a format, such as {@code config:0-7,32-35}, gives to a term. */
    public EventSpec set(EventSpec event, String term, long value) {
        Format format = formatOf(term);
        int width = Long.bitCount(format.mask);
        if (width < Long.SIZE && value >>> width != 0) {
            throw new PugmarkException(term + "=0x" + Long.toHexString(value) + " is too large for " + name
                    + "; the most is 0x" + Long.toHexString((1L << width) - 1));
        }
        return event.with(
                format.field, (event.attr().get(format.field) & ~format.mask) | Long.expand(value, format.mask));
    }

    /** What an event has in the bits of a term; 0 for a term that this kernel does not have. */
    public long valueOf(EventSpec event, String term) {
        if (!has(term)) {
            return 0;
        }
        Format format = formatOf(term);
        return Long.compress(event.attr().get(format.field), format.mask);
    }

    public boolean has(String term) {
        return !file("format/" + term).isEmpty();
    }

    private record Format(AttrField field, long mask) {}

    private Format formatOf(String term) {
        String format = file("format/" + term);
        int colon = format.indexOf(':');
        AttrField field = colon < 0 ? null : Terms.configField(format.substring(0, colon));
        List<Integer> bits = field == null || !format.matches("\\w+:\\d+([-,]\\d+)*")
                ? List.of()
                : Cpus.parse(format.substring(colon + 1));
        if (field == null || bits.isEmpty() || bits.getLast() >= Long.SIZE) {
            throw new PugmarkException(folder + "/format/" + term + " holds '" + format + "', which is not a format");
        }
        long mask = 0;
        for (int bit : bits) {
            mask |= 1L << bit;
        }
        return new Format(field, mask);
    }
}
