package dev.pugmark.linux.record;

import dev.pugmark.linux.event.Pmu;
import dev.pugmark.linux.event.Sysfs;
import java.util.StringJoiner;

/**
 * The best way that a machine has to sample memory accesses.
 *
 * @param events in perf's syntax
 * @param hardware false for page faults, which tell no latency or cache level
 */
public record MemoryEvents(String events, boolean hardware, String description) {
    /** {@code latency} is the least, in cycles, of the loads that are sampled; 0 for each mechanism's usual. */
    public static MemoryEvents choose(Sysfs sysfs, boolean loads, boolean stores, int latency) {
        StringJoiner pebs = new StringJoiner(",");
        for (Pmu core : sysfs.cores()) {
            if (loads && core.findAlias("mem-loads") != null) {
                String threshold = core.formats().contains("ldlat") ? ",ldlat=" + (latency == 0 ? 30 : latency) : "";
                String event = core.name() + "/mem-loads" + threshold + "/";
                // From Sapphire Rapids on, loads are sampled only in a group under this event.
                pebs.add(
                        core.findAlias("mem-loads-aux") == null
                                ? event + "P"
                                : "{" + core.name() + "/mem-loads-aux/," + event + "}:P");
            }
            if (stores && core.findAlias("mem-stores") != null) {
                pebs.add(core.name() + "/mem-stores/P");
            }
        }
        if (pebs.length() > 0) {
            return new MemoryEvents(
                    pebs.toString(), true, "sampling memory accesses with the processor's precise events (PEBS)");
        }
        for (Pmu ibs : sysfs.matching("ibs_op")) {
            String threshold = latency != 0 && ibs.formats().contains("ldlat") ? "ldlat=" + latency : "";
            return new MemoryEvents(
                    "ibs_op/" + threshold + "/",
                    true,
                    "sampling operations with IBS, which cannot tell loads from stores while recording");
        }
        if (!sysfs.matching("arm_spe").isEmpty()) {
            String terms = "jitter=1,load_filter=" + (loads ? 1 : 0) + ",store_filter=" + (stores ? 1 : 0)
                    + ",min_latency=" + latency;
            return new MemoryEvents("arm_spe/" + terms + "/", true, "sampling memory accesses with SPE");
        }
        return new MemoryEvents(
                "minor-faults",
                false,
                "this machine has no PEBS, IBS or SPE, so minor faults are sampled:"
                        + " the first access to each page, with no latency or cache level");
    }
}
