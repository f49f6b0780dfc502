package dev.pugmark.linux.host;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Which CPUs are online, and what they share, as a /sys tells it. */
public record Topology(Path sys) {
    /** The lists of a CPU's neighbours, from the nearest outwards: core, cluster, last cache, die and package. */
    private static final List<String> NEIGHBOURS = List.of(
            "topology/thread_siblings_list",
            "topology/cluster_cpus_list",
            "cache/index3/shared_cpu_list",
            "topology/die_cpus_list",
            "topology/core_siblings_list");

    public static Topology live() {
        return new Topology(Path.of("/sys"));
    }

    public List<Integer> online() {
        List<Integer> cpus = Cpus.parse(KernelFiles.text(sys.resolve("devices/system/cpu/online")));
        return cpus.isEmpty() ? Cpus.online() : cpus;
    }

    public int socketOf(int cpu) {
        return id(cpu, "physical_package_id", 0);
    }

    public int dieOf(int cpu) {
        return id(cpu, "die_id", 0);
    }

    public int coreOf(int cpu) {
        return id(cpu, "core_id", cpu);
    }

    /**
     * Those of an uncore PMU's CPUs whose units serve the chosen CPUs. Each of its CPUs stands for one unit, and sysfs
     * does not say how far a unit reaches, so a CPU is taken to be served by the nearest within its package.
     */
    public List<Integer> serving(List<Integer> chosen, List<Integer> representatives) {
        if (new HashSet<>(chosen).containsAll(representatives)) {
            return representatives;
        }
        Set<Integer> serving = new TreeSet<>();
        for (int cpu : chosen) {
            List<Integer> nearest = representatives.contains(cpu) ? List.of(cpu) : List.of();
            for (int level = 0; nearest.isEmpty() && level < NEIGHBOURS.size(); level++) {
                nearest = new ArrayList<>(Cpus.parse(KernelFiles.text(file(cpu, NEIGHBOURS.get(level)))));
                nearest.retainAll(representatives);
            }
            serving.addAll(nearest);
        }
        return List.copyOf(serving);
    }

    /** The kernel gives -1 for a level that the machine does not have. */
    private int id(int cpu, String name, int otherwise) {
        long id = KernelFiles.number(file(cpu, "topology/" + name), -1);
        return id < 0 ? otherwise : (int) id;
    }

    private String file(int cpu, String name) {
        return sys + "/devices/system/cpu/cpu" + cpu + "/" + name;
    }
}
