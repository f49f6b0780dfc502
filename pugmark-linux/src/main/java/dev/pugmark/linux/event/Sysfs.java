package dev.pugmark.linux.event;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.host.Topology;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** The PMUs and tracepoints of this machine, or of another whose /sys has been copied. */
public final class Sysfs {
    private static final Path LIVE = Path.of("/sys");

    private final Path root;
    private final List<Pmu> pmus = new ArrayList<>();

    /** {@code root} is a copy of /sys, or of its folder of PMUs alone. */
    public Sysfs(Path root) {
        this.root = root;
        Path devices = root;
        for (String below : List.of("devices", "bus/event_source/devices")) {
            devices = Files.isDirectory(root.resolve(below)) ? root.resolve(below) : devices;
        }
        for (String name : KernelFiles.names(devices)) {
            if (Files.exists(devices.resolve(name).resolve("type"))) {
                pmus.add(new Pmu(name, devices.resolve(name)));
            }
        }
        if (pmus.isEmpty() && !isLive()) {
            throw new PugmarkException(root + " holds no PMUs; give a copy of /sys that has bus/event_source/devices");
        }
    }

    public static Sysfs live() {
        return new Sysfs(LIVE);
    }

    public boolean isLive() {
        return root.equals(LIVE);
    }

    public List<Pmu> pmus() {
        return pmus;
    }

    public Topology topology() {
        return new Topology(root);
    }

    /** Whether the processor has several kinds of core, online or not. */
    public boolean isHybrid() {
        int kinds = 0;
        for (Pmu pmu : pmus) {
            kinds += pmu.isCore() ? 1 : 0;
        }
        return kinds > 1;
    }

    /** The kinds of core that are online. The big cores of Intel's come first, as most events are theirs. */
    public List<Pmu> cores() {
        List<Pmu> cores = new ArrayList<>();
        for (Pmu pmu : pmus) {
            if (pmu.isCore() && !pmu.isOffline()) {
                cores.add(pmu.name().equals("cpu_core") ? 0 : cores.size(), pmu);
            }
        }
        return cores;
    }

    /** The PMU of that name; else all that it matches as a glob, or as {@code imc} matches {@code uncore_imc_0}. */
    public List<Pmu> matching(String name) {
        List<Pmu> found = new ArrayList<>();
        for (Pmu pmu : pmus) {
            if (pmu.name().equals(name)) {
                return List.of(pmu);
            }
        }
        Pattern pattern = Pattern.compile("(uncore_)?" + Names.globToRegex(name) + "(_[0-9a-f]+)?");
        for (Pmu pmu : pmus) {
            if (pattern.matcher(pmu.name()).matches() && !pmu.isOffline()) {
                found.add(pmu);
            }
        }
        return found;
    }

    public Tracefs tracefs() {
        Path usual = root.resolve("kernel/tracing");
        Path older = root.resolve("kernel/debug/tracing");
        return new Tracefs(
                !Files.exists(usual.resolve("events")) && Files.exists(older.resolve("events")) ? older : usual);
    }
}
