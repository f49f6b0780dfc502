package dev.pugmark.linux.record;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.event.CoreSightTerms;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.event.Pmu;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.write.Encoder;
import dev.pugmark.recording.records.AttrField;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.zip.GZIPInputStream;

/** Arm CoreSight's instruction trace. */
final class CsEtm implements TraceSource {
    private static final int AUXTRACE_KIND = 3;
    /** The last that every perf since 5.13 reads. Newer ones take the trace ids from the kernel's records all the same. */
    private static final int HEADER_VERSION = 1;

    private static final long ETM3 = 0x3030303030303030L;
    private static final long ETM4 = 0x4040404040404040L;
    private static final long ETE = 0x5050505050505050L;
    private static final int ETE_ARCHITECTURE = 0x5a13;

    /** The bits of TRCCONFIGR that each term sets. */
    private static final Map<String, Integer> REGISTER_BITS = Map.of(
            "branch_broadcast",
            1 << 3,
            "cycacc",
            1 << 4,
            "contextid1",
            1 << 6,
            "contextid2",
            1 << 7 | 1 << 15,
            "timestamp",
            1 << 11,
            "retstack",
            1 << 12);

    /** What not every trace unit can do. */
    private enum Ability {
        CONTEXTID1("trcidr2", "32-bit context ids"),
        CONTEXTID2("trcidr2", "CONTEXTIDR_EL2 as a 32-bit VMID"),
        TIMESTAMP("trcidr0", "timestamps"),
        CYCACC("trcidr0", "cycle counts"),
        RETSTACK("trcidr0", "a return stack"),
        BRANCH_BROADCAST("trcidr0", "branch broadcast");

        final String register;
        final String what;

        Ability(String register, String what) {
            this.register = register;
            this.what = what;
        }

        boolean isIn(long value) {
            return switch (this) {
                case CONTEXTID1 -> (value >> 5 & 0x1f) == 4;
                case CONTEXTID2 -> (value >> 29 & 3) != 0 && (value >> 10 & 0x1f) >= 4;
                case TIMESTAMP -> (value >> 24 & 0x1f) != 0;
                case CYCACC -> (value >> 7 & 1) != 0;
                case RETSTACK -> (value >> 9 & 1) != 0;
                case BRANCH_BROADCAST -> (value >> 5 & 1) != 0;
            };
        }

        String term() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    private final Path root;

    CsEtm() {
        this(Path.of("/"));
    }

    /** {@code root} holds the /proc and /boot that say how the kernel treats PIDs. */
    CsEtm(Path root) {
        this.root = root;
    }

    @Override
    public boolean handles(String pmu) {
        return pmu.equals(CoreSightTerms.PMU);
    }

    @Override
    public boolean takesSnapshots() {
        return true;
    }

    @Override
    public boolean takesFilters() {
        return true;
    }

    @Override
    public EventSpec configure(EventSpec plain, Pmu pmu, RecordOptions options) {
        if (options.clock != null) {
            throw new PugmarkException("CoreSight's times convert only to the usual clock; leave -k out");
        }
        if (cpusOf(pmu, options).isEmpty()) {
            throw new PugmarkException("no CPU that is to be recorded has a trace unit in " + pmu.folder()
                    + "; load its driver: sudo modprobe coresight_etm4x");
        }
        EventSpec event = plain.with(AttrField.FREQ, 0).with(AttrField.SAMPLE_PERIOD, 1);
        for (Ability ability : Ability.values()) {
            int cpu = cpuWithout(ability, pmu, options);
            if (isOn(event, pmu, ability.term()) && cpu >= 0) {
                throw new PugmarkException("the trace unit of CPU " + cpu + " cannot trace with " + ability.what
                        + "; leave " + ability.term() + " out of " + event.name());
            }
        }
        if (!options.perThread) {
            // A CPU's trace holds many threads, and only its ids and times tell them apart.
            event = withDefault(event, pmu, options, "contextid", pidsOf(pmu));
            event = withDefault(event, pmu, options, "timestamp", Ability.TIMESTAMP);
        }
        return AddressFilters.addTo(event, pmu, options);
    }

    @Override
    public void warn(EventSpec event, Pmu pmu, RecordOptions options, Consumer<String> remarks) {
        String fallback = "; threads are then told apart by switch records, as far as those can";
        int unable = cpuWithout(pidsOf(pmu), pmu, options);
        if (!isOn(event, pmu, "contextid1") && !isOn(event, pmu, "contextid2")) {
            if (!options.perThread && unable >= 0) {
                remarks.accept("the trace unit of CPU " + unable + " cannot trace " + pidsOf(pmu).what
                        + ", so there will be no PIDs in the trace" + fallback);
            }
        } else if (!KernelFiles.isInFirstPidNamespace(root)) {
            remarks.accept("outside the initial PID namespace, the kernel leaves the PIDs out of the trace" + fallback
                    + ". Record from outside the container");
        } else if (lacksPidsInContextId()) {
            remarks.accept("this kernel was built without CONFIG_PID_IN_CONTEXTIDR, so it gives the trace unit no PIDs"
                    + fallback);
        } else if (!isOn(event, pmu, pidsOf(pmu).term())) {
            remarks.accept(
                    "this kernel runs at EL2, where contextid1 traces only the PIDs of guests; add contextid for the host's");
        }
    }

    @Override
    public void describe(EventSpec event, Setting setting, Encoder out) {
        Pmu pmu = setting.options().sysfs.matching(event.pmu()).getFirst();
        List<Integer> cpus = cpusOf(pmu, setting.options());
        out.u32(AUXTRACE_KIND).u32(0).u64(HEADER_VERSION);
        out.u64((long) event.attr().type() << 32 | cpus.size()).u64(setting.options().snapshot ? 1 : 0);
        long configuration = 0;
        for (Map.Entry<String, Integer> term : REGISTER_BITS.entrySet()) {
            configuration |= isOn(event, pmu, term.getKey()) ? term.getValue() : 0;
        }
        for (int cpu : cpus) {
            // What kernels before 6.4 use. Later ones tell their choice in AUX_OUTPUT_HW_ID records.
            int traceId = (0x10 + 2 * cpu) & 0x7f;
            if (!isVersion4(pmu, cpu)) {
                out.u64(ETM3).u64(cpu).u64(4).u64(event.attr().config()).u64(traceId);
                out.u64(register(pmu, cpu, "mgmt/etmccer")).u64(register(pmu, cpu, "mgmt/etmidr"));
                continue;
            }
            long architecture = register(pmu, cpu, "mgmt/trcdevarch");
            boolean isEte = (architecture & 0xffff) == ETE_ARCHITECTURE;
            out.u64(isEte ? ETE : ETM4)
                    .u64(cpu)
                    .u64(isEte ? 9 : 8)
                    .u64(configuration)
                    .u64(traceId);
            for (String name : List.of(
                    "trcidr/trcidr0", "trcidr/trcidr1", "trcidr/trcidr2", "trcidr/trcidr8", "mgmt/trcauthstatus")) {
                out.u64(register(pmu, cpu, name));
            }
            if (isEte) {
                out.u64(architecture);
            }
            out.u64(KernelFiles.number(pmu.folder() + "/cpu" + cpu + "/ts_source", -1));
        }
    }

    private static Ability pidsOf(Pmu pmu) {
        return CoreSightTerms.isAtEl2(pmu) ? Ability.CONTEXTID2 : Ability.CONTEXTID1;
    }

    /** In old kernels {@code contextid1} is called {@code contextid}. */
    private static boolean isOn(EventSpec event, Pmu pmu, String term) {
        return pmu.valueOf(event, term.equals("contextid1") && !pmu.has(term) ? "contextid" : term) != 0;
    }

    private static EventSpec withDefault(
            EventSpec event, Pmu pmu, RecordOptions options, String term, Ability ability) {
        List<String> given = List.of(event.setting(EventSpec.TERMS).split(",", -1));
        boolean isChosen = given.contains(term) || given.contains(ability.term()) || given.contains("config");
        return isChosen || !pmu.has(term) || cpuWithout(ability, pmu, options) >= 0 ? event : pmu.set(event, term, 1);
    }

    /** -1 if all have it. What ETMv3 can do is left to the kernel. */
    private static int cpuWithout(Ability ability, Pmu pmu, RecordOptions options) {
        for (int cpu : cpusOf(pmu, options)) {
            if (isVersion4(pmu, cpu) && !ability.isIn(register(pmu, cpu, "trcidr/" + ability.register))) {
                return cpu;
            }
        }
        return -1;
    }

    private static List<Integer> cpusOf(Pmu pmu, RecordOptions options) {
        List<Integer> cpus = new ArrayList<>();
        for (String name : KernelFiles.names(pmu.folder())) {
            if (name.matches("cpu\\d{1,6}")) {
                cpus.add(Integer.parseInt(name.substring(3)));
            }
        }
        if (options.scope.isCpuWide()) {
            cpus.retainAll(options.scope.cpus());
        }
        Collections.sort(cpus);
        return cpus;
    }

    private static boolean isVersion4(Pmu pmu, int cpu) {
        return !pmu.file("cpu" + cpu + "/trcidr/trcidr0").isEmpty();
    }

    /** 0 for one that this kernel does not show. */
    private static long register(Pmu pmu, int cpu, String name) {
        String hex = pmu.file("cpu" + cpu + "/" + name).replace("0x", "");
        return hex.matches("\\p{XDigit}{1,16}") ? Long.parseUnsignedLong(hex, 16) : 0;
    }

    /** False where the kernel's configuration is not at hand. */
    private boolean lacksPidsInContextId() {
        String config = KernelFiles.text(
                root.resolve("boot/config-" + KernelFiles.text(root.resolve("proc/sys/kernel/osrelease"))));
        if (config.isEmpty()) {
            try (InputStream packed = new GZIPInputStream(Files.newInputStream(root.resolve("proc/config.gz")))) {
                config = new String(packed.readAllBytes(), UTF_8);
            } catch (IOException e) {
                return false;
            }
        }
        return config.contains("# CONFIG_PID_IN_CONTEXTIDR is not set");
    }
}
