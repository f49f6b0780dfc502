package dev.pugmark.linux.record;

import dev.pugmark.base.text.Version;
import dev.pugmark.linux.event.Pmu;
import dev.pugmark.linux.host.Cpus;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.sys.Platform;
import dev.pugmark.linux.write.Encoder;
import dev.pugmark.recording.perfdata.Feature;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The header sections that describe the machine and the run. */
final class HostSections {
    private static final int CLOCK_DATA_VERSION = 1;
    private static final String NODES = "/sys/devices/system/node";

    private HostSections() {}

    static Map<Integer, byte[]> of(RecordOptions options) {
        Map<Integer, byte[]> sections = new TreeMap<>();
        String cpu = KernelFiles.firstCpuInfo();
        putText(sections, Feature.HOSTNAME, KernelFiles.text("/proc/sys/kernel/hostname"));
        putText(sections, Feature.OSRELEASE, KernelFiles.text("/proc/sys/kernel/osrelease"));
        putText(sections, Feature.VERSION, "pugmark " + Version.NUMBER);
        putText(sections, Feature.ARCH, Platform.current().machine());
        putText(sections, Feature.CPUDESC, KernelFiles.field(cpu, "model name"));
        putText(sections, Feature.CPUID, cpuId(cpu));
        sections.put(
                Feature.NRCPUS,
                new Encoder().u32(Cpus.present()).u32(Cpus.online().size()).toArray());
        long memory = kilobytes(KernelFiles.text("/proc/meminfo"), "MemTotal");
        sections.put(Feature.TOTAL_MEM, new Encoder().u64(memory).toArray());
        sections.put(Feature.CMDLINE, new Encoder().strings(options.commandLine).toArray());
        sections.put(Feature.PMU_MAPPINGS, pmus(options.sysfs.pmus()));
        Clock clock = options.clock;
        if (clock != null) {
            sections.put(Feature.CLOCKID, new Encoder().u64(clock.resolution()).toArray());
            Encoder reference = new Encoder().u32(CLOCK_DATA_VERSION).u32(clock.id());
            sections.put(
                    Feature.CLOCK_DATA,
                    reference.u64(Clock.REALTIME.now()).u64(clock.now()).toArray());
        }
        return sections;
    }

    /** Which node each CPU and each block of physical memory belongs to. */
    static void addMemoryTopology(Map<Integer, byte[]> sections) {
        String online = KernelFiles.text(NODES + "/online");
        if (online.isEmpty()) {
            return;
        }
        List<Integer> nodes = Cpus.parse(online);
        String blockSize = KernelFiles.text("/sys/devices/system/memory/block_size_bytes");
        Encoder cpus = new Encoder().u32(nodes.size());
        Encoder memory = new Encoder()
                .u64(1)
                .u64(blockSize.isEmpty() ? 0 : Long.parseLong(blockSize, 16))
                .u64(nodes.size());
        for (int node : nodes) {
            String folder = NODES + "/node" + node;
            String info = KernelFiles.text(folder + "/meminfo");
            cpus.u32(node)
                    .u64(kilobytes(info, "Node " + node + " MemTotal"))
                    .u64(kilobytes(info, "Node " + node + " MemFree"));
            cpus.string(KernelFiles.text(folder + "/cpulist"));
            BitSet blocks = new BitSet();
            for (String name : KernelFiles.names(Path.of(folder))) {
                if (name.matches("memory\\d+")) {
                    blocks.set(Integer.parseInt(name.substring("memory".length())));
                }
            }
            memory.u64(node).u64(blocks.length()).u64(blocks.length());
            for (long word : blocks.toLongArray()) {
                memory.u64(word);
            }
        }
        sections.put(Feature.NUMA_TOPOLOGY, cpus.toArray());
        if (!blockSize.isEmpty()) {
            sections.put(Feature.MEM_TOPOLOGY, memory.toArray());
        }
    }

    private static String cpuId(String cpu) {
        if (KernelFiles.field(cpu, "cpu family").isEmpty()) {
            return KernelFiles.text("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1");
        }
        return KernelFiles.field(cpu, "vendor_id") + "," + KernelFiles.field(cpu, "cpu family") + ","
                + KernelFiles.field(cpu, "model") + "," + KernelFiles.field(cpu, "stepping");
    }

    private static byte[] pmus(List<Pmu> pmus) {
        Encoder section = new Encoder().u32(pmus.size());
        for (Pmu pmu : pmus) {
            section.u32(pmu.type()).string(pmu.name());
        }
        return section.toArray();
    }

    private static long kilobytes(String info, String key) {
        String value = KernelFiles.field(info, key).replace(" kB", "");
        return value.isEmpty() ? 0 : Long.parseLong(value);
    }

    private static void putText(Map<Integer, byte[]> sections, int feature, String text) {
        if (!text.isEmpty()) {
            sections.put(feature, new Encoder().string(text).toArray());
        }
    }
}
