package dev.pugmark.linux.event;

import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.EventNames;
import dev.pugmark.recording.records.SampleType;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * One event to open.
 *
 * @param name as the user wrote it, and as results show it
 * @param pmu the name of the PMU in sysfs that the event was resolved against, or ""
 * @param cpus the CPUs that can count it; empty if all can
 * @param settings what was asked for besides the attr, such as {@link #UNIT} or the term {@code call-graph}
 */
public record EventSpec(
        String name, EventAttr attr, String pmu, List<Integer> cpus, Set<Trait> traits, Map<String, String> settings) {
    public static final String UNIT = "unit";
    public static final String SCALE = "scale";
    public static final String CGROUP = "cgroup";
    public static final String TRACEPOINT = "tracepoint";

    /** The name as the user typed it, where that stands for several events. */
    public static final String TYPED = "typed";
    /** The names of the terms that were given, parted by commas. */
    public static final String TERMS = "terms";

    /** perf 6.1 refuses a file with a larger attr, so a larger one is used only for the fields that need it. */
    private static final int USUAL_ATTR_SIZE = 128;

    /** What opening has to know of an event. */
    public enum Trait {
        /** The user chose among user, kernel and hypervisor mode, so no fall-back may. */
        MODES_CHOSEN,
        GUEST_OR_HOST_CHOSEN,
        HIGHEST_PRECISION,
        /** If the group cannot be opened as one, its members may be opened apart. */
        WEAK_GROUP,
        /** An uncore event: it counts for a CPU's package, and cannot follow a thread. */
        CPU_WIDE,
        /** The leader samples, and its samples carry the counts of the whole group. */
        SAMPLE_READ,
        /** It carries side-band records, so it runs from the start even when the others are delayed. */
        TRACKING,
        /** It reports what any task does, so it is opened on every CPU whatever is measured. */
        WHOLE_MACHINE,
        /** Only the CPU that it is opened on tells the kernel which kind of core is meant. */
        PMU_CHOSEN_BY_CPU
    }

    public static EventSpec of(String name, int type, long config) {
        EventAttr attr = EventAttr.ZERO.with(AttrField.TYPE, type).with(AttrField.CONFIG, config);
        return new EventSpec(name, attr, "", List.of(), Set.of(), Map.of()).withAttr(attr);
    }

    /** The event that counts nothing, and that every user may open. */
    public static EventSpec dummy() {
        return of("dummy:u", EventAttr.TYPE_SOFTWARE, EventNames.DUMMY)
                .with(AttrField.EXCLUDE_KERNEL, 1)
                .with(AttrField.EXCLUDE_HV, 1)
                .with(Trait.MODES_CHOSEN);
    }

    public EventSpec withAttr(EventAttr changed) {
        int size = changed.is(AttrField.CONFIG4) ? 144 : changed.is(AttrField.CONFIG3) ? 136 : USUAL_ATTR_SIZE;
        // Newer kernels want the right to profile the kernel for any callchain that does not exclude it in so many
        // words.
        boolean userChain = changed.samples(SampleType.CALLCHAIN) && changed.is(AttrField.EXCLUDE_KERNEL);
        EventAttr whole = userChain ? changed.with(AttrField.EXCLUDE_CALLCHAIN_KERNEL, 1) : changed;
        return new EventSpec(name, whole.with(AttrField.SIZE, size), pmu, cpus, traits, settings);
    }

    public EventSpec with(AttrField field, long value) {
        return withAttr(attr.with(field, value));
    }

    public EventSpec with(AttrField flag, boolean set) {
        return with(flag, set ? 1 : 0);
    }

    /** Adds bits to a field. */
    public EventSpec plus(AttrField field, long bits) {
        return with(field, attr.get(field) | bits);
    }

    public EventSpec with(Trait trait) {
        Set<Trait> more = new HashSet<>(traits);
        more.add(trait);
        return new EventSpec(name, attr, pmu, cpus, more, settings);
    }

    public EventSpec without(Trait trait) {
        Set<Trait> fewer = new HashSet<>(traits);
        fewer.remove(trait);
        return new EventSpec(name, attr, pmu, cpus, fewer, settings);
    }

    public EventSpec withSetting(String key, String value) {
        Map<String, String> more = new HashMap<>(settings);
        more.put(key, value);
        return new EventSpec(name, attr, pmu, cpus, traits, more);
    }

    public EventSpec named(String newName) {
        return new EventSpec(newName, attr, pmu, cpus, traits, settings);
    }

    public EventSpec on(String newPmu, List<Integer> newCpus) {
        return new EventSpec(name, attr, newPmu, newCpus, traits, settings);
    }

    /** Its name with one more modifier, placed as perf places it. */
    public String nameWith(String modifier) {
        boolean hasModifiers = name.contains("/") || (name.contains(":") && attr.type() != EventAttr.TYPE_TRACEPOINT);
        return name + (hasModifiers ? "" : ":") + modifier;
    }

    public boolean has(Trait trait) {
        return traits.contains(trait);
    }

    public String setting(String key) {
        return settings.getOrDefault(key, "");
    }

    /** What a count is multiplied by to be in {@link #UNIT}. */
    public double scale() {
        return settings.containsKey(SCALE) ? Double.parseDouble(setting(SCALE)) : 1;
    }

    /** Whether this is the given generic event, on whichever PMU. */
    public boolean is(int type, long config) {
        return attr.type() == type && (attr.config() & 0xffff_ffffL) == config;
    }

    public boolean isClock() {
        return attr.type() == EventAttr.TYPE_SOFTWARE && attr.config() <= 1;
    }

    /** Whether the kernel counts it without a PMU's counters, so that it is never multiplexed. */
    public boolean isSoftware() {
        int type = attr.type();
        return type == EventAttr.TYPE_SOFTWARE
                || type == EventAttr.TYPE_TRACEPOINT
                || type == EventAttr.TYPE_BREAKPOINT;
    }

    public boolean isSampling() {
        return attr.is(AttrField.SAMPLE_PERIOD);
    }
}
