package dev.pugmark.linux.event;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.host.KernelFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the kinds of core that a table's events are for, where they name no unit. One kind's encoding counts something
 * else on another, and the kernel accepts it.
 */
final class TableCores {
    /** Intel has a file for each kind, such as alderlake_gracemont_core.json. */
    private static final Pattern INTEL_FILE = Pattern.compile("[a-z]+_([a-z]+(?:cove|mont|wolf))_core\\b.*");

    private final Path folder;
    private final Sysfs sysfs;
    private final Set<String> designs = new TreeSet<>();

    TableCores(Path folder, Sysfs sysfs) {
        this.folder = folder.toAbsolutePath().normalize();
        this.sysfs = sysfs;
        for (String file : KernelFiles.names(folder)) {
            designs.add(designOf(file));
        }
        designs.remove("");
    }

    /** An {@code architected} event is the same on every core. {@code named} is the PMU that the user gave. */
    List<Pmu> of(String event, String file, boolean architected, @Nullable Pmu named) {
        String design = designOf(file);
        List<Pmu> cores = sysfs.cores();
        if (!sysfs.isHybrid()) {
            return designs.size() < 2 || cores.isEmpty() || design.equals(designOf(cores.getFirst()))
                    ? cores
                    : List.of();
        }
        if (!design.isEmpty()) {
            String pmu = design.endsWith("cove")
                    ? "cpu_core"
                    : file.startsWith("arrowlake_crestmont") ? "cpu_lowpower" : "cpu_atom";
            return cores.stream().filter(core -> core.name().equals(pmu)).toList();
        }
        if (architected) {
            return cores;
        }
        // Arm's tables have a folder for each design, such as cortex-a55 for the PMU armv8_cortex_a55.
        List<String> models = List.of(String.valueOf(folder.getFileName()).split("-", -1));
        List<Pmu> matching = cores.stream()
                .filter(core ->
                        models.contains(core.name().substring(core.name().lastIndexOf('_') + 1)))
                .toList();
        if (matching.isEmpty() && named == null && !cores.isEmpty()) {
            throw new PugmarkException(folder.resolve(file) + " does not say which kind of core " + event
                    + " is for; name the kind, as in " + cores.getFirst().name() + "/" + event + "/");
        }
        return !matching.isEmpty() || named == null || !named.isCore() ? matching : List.of(named);
    }

    private static String designOf(String file) {
        Matcher matcher = INTEL_FILE.matcher(file);
        return matcher.matches() ? matcher.group(1) : "";
    }

    /** The design of a machine with one kind of core, such as Alder Lake-N, whose tables share a hybrid's folder. */
    private String designOf(Pmu core) {
        String design = core.file("caps/pmu_name");
        if (!designs.contains(design)) {
            throw new PugmarkException(
                    folder + " has tables for " + String.join(" and ", designs)
                            + " cores, and this machine does not say which it has; copy the file of its kind to a folder of its own");
        }
        return design;
    }
}
