package dev.pugmark.linux;

import dev.pugmark.linux.event.EventCatalog;
import dev.pugmark.linux.event.EventParser;
import dev.pugmark.linux.event.Sysfs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Builds the sysfs trees of machines that we do not have. */
public final class FakeSysfs {
    private static final String INTEL_FORMATS = "format/event=config:0-7 format/umask=config:8-15 format/edge=config:18"
            + " format/inv=config:23 format/cmask=config:24-31 format/ldlat=config1:0-15 format/offcore_rsp=config1:0-63";

    private final Path root;

    public FakeSysfs(Path root) {
        this.root = root;
        pmu("software", "type=1");
    }

    /** {@code files} holds {@code path=content} pairs, separated by spaces. */
    public FakeSysfs pmu(String name, String files) {
        for (String file : files.split(" ", -1)) {
            write("bus/event_source/devices/" + name + "/" + file.split("=", 2)[0], file.split("=", 2)[1]);
        }
        return this;
    }

    public FakeSysfs write(String path, String content) {
        try {
            Files.createDirectories(root.resolve(path).getParent());
            Files.writeString(root.resolve(path), content + "\n");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return this;
    }

    public FakeSysfs intel() {
        return pmu(
                        "cpu",
                        "type=4 events/mem-loads=event=0xcd,umask=0x1,ldlat=3 events/mem-stores=event=0xd0,umask=0x82 "
                                + INTEL_FORMATS)
                .pmu(
                        "split",
                        "type=30 format/event=config:0-7,32-35 format/far=config2:60-63 events/open=event=0x1,far=?")
                .pmu(
                        "uncore_imc_0",
                        "type=20 cpumask=0 format/event=config:0-7 events/cas=event=0x4 events/cas.scale=6.103515625e-5 events/cas.unit=MiB")
                .pmu("uncore_imc_1", "type=21 cpumask=0 format/event=config:0-7 events/cas=event=0x4");
    }

    public FakeSysfs hybrid() {
        return pmu(
                        "cpu_core",
                        "type=4 cpus=0 events/mem-loads=event=0xcd,umask=0x1 events/mem-loads-aux=event=0x03,umask=0x82 "
                                + INTEL_FORMATS)
                .pmu("cpu_atom", "type=10 cpus=1 events/mem-loads=event=0xd0,umask=0x5 " + INTEL_FORMATS);
    }

    /** Numbered as on x86: first one thread of every core, socket by socket, and then their siblings. */
    public FakeSysfs sockets(int sockets, int coresEach) {
        int cores = sockets * coresEach;
        write("devices/system/cpu/online", "0-" + (2 * cores - 1));
        for (int cpu = 0; cpu < 2 * cores; cpu++) {
            int core = cpu % cores;
            int first = core - core % coresEach;
            int last = first + coresEach - 1;
            String folder = "devices/system/cpu/cpu" + cpu + "/topology/";
            write(folder + "physical_package_id", String.valueOf(core / coresEach));
            write(folder + "core_id", String.valueOf(core % coresEach));
            write(folder + "thread_siblings_list", core + "," + (core + cores));
            write(folder + "core_siblings_list", first + "-" + last + "," + (first + cores) + "-" + (last + cores));
        }
        return this;
    }

    public FakeSysfs spe() {
        return pmu(
                "arm_spe_0",
                "type=77 caps/min_interval=1024 format/ts_enable=config:0 format/pa_enable=config:1 format/jitter=config:16"
                        + " format/load_filter=config:33 format/store_filter=config:34 format/min_latency=config2:0-11");
    }

    /** {@code level} is the kernel's exception level; 0 for a kernel from before the choice between them. */
    public FakeSysfs coreSight(int level, int cpus, String registers) {
        pmu(
                "cs_etm",
                "type=89 nr_addr_filters=4 format/cycacc=config:12 format/timestamp=config:28 format/retstack=config:29"
                        + " format/contextid=config:" + (level == 2 ? 15 : 14)
                        + " sinks/tmc_etr0=0xa6509eae sinks/tmc_etf0=0x5c3e1f20");
        if (level != 0) {
            pmu(
                    "cs_etm",
                    "format/contextid1=config:14 format/contextid2=config:15 format/sinkid=config2:0-31 format/branch_broadcast=config:8");
        }
        for (int cpu = 0; cpu < cpus; cpu++) {
            pmu("cs_etm", ("cpu" + cpu + "/" + registers).replace(" ", " cpu" + cpu + "/"));
        }
        return this;
    }

    public Sysfs sysfs() {
        return new Sysfs(root);
    }

    public EventParser parser() {
        return new EventParser(new EventCatalog(sysfs(), null));
    }
}
