package dev.pugmark.linux.event;

import dev.pugmark.PugmarkException;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import java.util.List;
import java.util.Map;

/** Makes events of one PMU. */
final class PmuEvents {
    private PmuEvents() {}

    /** An event with the PMU's type and no configuration. */
    static EventSpec blank(String name, Pmu pmu, Sysfs sysfs) {
        return bind(EventSpec.of(name, pmu.type(), 0), pmu, sysfs);
    }

    /** The event that sysfs names {@code alias}; {@code given} supplies the terms that it leaves open. */
    static EventSpec alias(String name, Pmu pmu, String alias, Map<String, String> given, Sysfs sysfs) {
        Map<String, String> terms = Terms.parse(pmu.file("events/" + alias));
        terms.keySet().removeAll(given.keySet());
        EventSpec event = Terms.apply(blank(name, pmu, sysfs), terms, pmu);
        for (String key : List.of(EventSpec.UNIT, EventSpec.SCALE)) {
            String value = pmu.file("events/" + alias + "." + key);
            if (key.equals(EventSpec.SCALE) ? value.matches("\\d+(\\.\\d*)?([eE][-+]?\\d+)?") : !value.isEmpty()) {
                event = event.withSetting(key, value);
            }
        }
        return event;
    }

    /** A generic or raw event for one kind of core. Generic events carry the PMU's type in their upper half. */
    static EventSpec onCore(EventSpec event, Pmu core, Sysfs sysfs) {
        if (!sysfs.isHybrid()) {
            return bind(event, core, sysfs);
        }
        return bind(
                event.attr().type() == EventAttr.TYPE_RAW
                        ? event.with(AttrField.TYPE, core.type())
                        : event.plus(AttrField.CONFIG, (long) core.type() << 32),
                core,
                sysfs);
    }

    static EventSpec bind(EventSpec event, Pmu pmu, Sysfs sysfs) {
        if (pmu.isOffline()) {
            throw new PugmarkException("all the CPUs of " + pmu.name() + " are offline, so " + event.name()
                    + " cannot be measured; leave it out, or bring one online: sudo chcpu --enable N");
        }
        if (pmu.isCore()) {
            return event.on(pmu.name(), sysfs.isHybrid() ? pmu.cpus() : List.of());
        }
        EventSpec bound = event.on(pmu.name(), pmu.cpus());
        // SPE has a CPU mask too, but follows threads.
        return bound.cpus().isEmpty() || pmu.name().startsWith("arm_spe")
                ? bound
                : bound.with(EventSpec.Trait.CPU_WIDE);
    }
}
