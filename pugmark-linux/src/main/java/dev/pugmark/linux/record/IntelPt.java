package dev.pugmark.linux.record;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.event.Pmu;
import dev.pugmark.linux.host.Cpus;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.ring.ControlPage;
import dev.pugmark.linux.sys.CounterInstructions;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.write.Encoder;
import dev.pugmark.recording.records.AttrField;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Intel Processor Trace. */
final class IntelPt implements TraceSource {
    private static final int AUXTRACE_KIND = 1;
    /** Every 16 kB of trace can be decoded by itself. */
    private static final int USUAL_PSB_PERIOD = 3;
    /** An MTC every 8 ticks of the crystal clock. */
    private static final int USUAL_MTC_PERIOD = 3;
    // What says which thread runs: switch records of the traced threads, or of all.
    private static final int THREAD_SWITCHES = 2;
    private static final int CPU_SWITCHES = 3;

    /** Terms that are on or off, and the capability that each needs. */
    private static final Map<String, String> FEATURES = Map.of(
            "cyc",
            "psb_cyc",
            "mtc",
            "mtc",
            "ptw",
            "ptwrite",
            "pwr_evt",
            "power_event_trace",
            "event",
            "event_trace",
            "notnt",
            "tnt_disable");

    /** Terms with a value, and the capability that has a bit for each possible one. */
    private static final Map<String, String> PERIODS =
            Map.of("mtc_period", "mtc_periods", "psb_period", "psb_periods", "cyc_thresh", "cycle_thresholds");

    @Override
    public boolean handles(String pmu) {
        return pmu.equals("intel_pt");
    }

    @Override
    public EventSpec configure(EventSpec plain, Pmu pmu, RecordOptions options) {
        if (options.clock != null) {
            throw new PugmarkException("Intel PT's times convert only to the usual clock; leave -k out");
        }
        EventSpec event = plain.with(AttrField.FREQ, 0).with(AttrField.SAMPLE_PERIOD, 1);
        // Without "pt" the kernel would ignore "branch".
        for (String term : List.of("tsc", "pt", "branch")) {
            event = withDefault(event, pmu, term, 1);
        }
        if (capability(pmu, "mtc") != 0) {
            event = withDefault(event, pmu, "mtc", 1);
        }
        if (pmu.valueOf(event, "mtc") != 0) {
            event = withDefault(event, pmu, "mtc_period", nearest(capability(pmu, "mtc_periods"), USUAL_MTC_PERIOD));
        }
        if (capability(pmu, "psb_cyc") != 0) {
            // A snapshot is decoded from its first PSB, so a small area needs them close together.
            int period = options.snapshot && options.auxPages != 0
                    ? Math.clamp(Integer.numberOfTrailingZeros(options.auxPages) - 4L, 0, USUAL_PSB_PERIOD)
                    : USUAL_PSB_PERIOD;
            event = withDefault(event, pmu, "psb_period", nearest(capability(pmu, "psb_periods"), period));
        }
        check(event, pmu);
        return AddressFilters.addTo(event, pmu, options);
    }

    @Override
    public void describe(EventSpec event, Setting setting, Encoder out) {
        Pmu pmu = setting.options().sysfs.matching(event.pmu()).getFirst();
        MemorySegment page = setting.page();
        boolean hasTime = (page.get(JAVA_LONG, ControlPage.CAPABILITIES) & ControlPage.HAS_TIME_ZERO) != 0;
        out.u32(AUXTRACE_KIND).u32(0).u64(event.attr().type());
        out.u64(hasTime ? page.get(JAVA_SHORT, ControlPage.TIME_SHIFT) : 0);
        out.u64(hasTime ? Integer.toUnsignedLong(page.get(JAVA_INT, ControlPage.TIME_MULT)) : 0);
        out.u64(hasTime ? page.get(JAVA_LONG, ControlPage.TIME_ZERO) : 0).u64(hasTime ? 1 : 0);
        out.u64(bitsOf(pmu, "tsc")).u64(bitsOf(pmu, "noretcomp"));
        out.u64(!setting.perCpu() ? 0 : setting.options().scope.isCpuWide() ? CPU_SWITCHES : THREAD_SWITCHES);
        out.u64(setting.options().snapshot ? 1 : 0).u64(setting.perCpu() ? 1 : 0);
        out.u64(bitsOf(pmu, "mtc")).u64(bitsOf(pmu, "mtc_period"));
        String ratio = pmu.file("tsc_art_ratio");
        for (String part : (ratio.matches("\\d{1,10}:\\d{1,10}") ? ratio : "0:0").split(":", -1)) {
            out.u64(Long.parseLong(part));
        }
        out.u64(bitsOf(pmu, "cyc")).u64(KernelFiles.number(pmu.folder() + "/max_nonturbo_ratio", 0));
        byte[] filter = event.setting(FILTER).getBytes(UTF_8);
        out.u64(filter.length).bytes(Arrays.copyOf(filter, filter.length == 0 ? 0 : (filter.length + 8) & -8));
        out.u64(capability(pmu, "event_trace"));
    }

    /** The TSC, whose top byte the packets lack. */
    @Override
    public long reference() {
        CounterInstructions instructions = Kernel.real().instructions();
        return instructions.whyMissing() == null ? instructions.cycles() : 0;
    }

    @Override
    public boolean takesSnapshots() {
        return true;
    }

    @Override
    public boolean hasRisingHead() {
        return false;
    }

    @Override
    public boolean takesFilters() {
        return true;
    }

    /** The kernel would refuse these with no reason given. */
    private static void check(EventSpec event, Pmu pmu) {
        new TreeMap<>(FEATURES).forEach((term, needed) -> {
            if (pmu.valueOf(event, term) != 0 && capability(pmu, needed) == 0) {
                throw new PugmarkException("this CPU's Intel PT has no " + term + "; leave it out of " + event.name());
            }
        });
        new TreeMap<>(PERIODS).forEach((term, allowed) -> {
            long value = pmu.valueOf(event, term);
            long possible = capability(pmu, allowed);
            if (value != 0 && (possible >> value & 1) == 0) {
                throw new PugmarkException("this CPU's Intel PT cannot use " + term + "=" + value + "; it takes "
                        + BitSet.valueOf(new long[] {possible == 0 ? 1 : possible}));
            }
        });
    }

    private static EventSpec withDefault(EventSpec event, Pmu pmu, String term, long value) {
        List<String> given = List.of(event.setting(EventSpec.TERMS).split(",", -1));
        return given.contains(term) || given.contains("config") || bitsOf(pmu, term) == 0
                ? event
                : pmu.set(event, term, value);
    }

    /** The largest possible value up to the wanted one, or else the smallest. */
    private static int nearest(long possible, int wanted) {
        long upToWanted = possible & ((2L << wanted) - 1);
        return possible == 0
                ? 0
                : Long.numberOfTrailingZeros(upToWanted != 0 ? Long.highestOneBit(upToWanted) : possible);
    }

    /** 0 for a term that this kernel does not have. */
    private static long bitsOf(Pmu pmu, String term) {
        String format = pmu.file("format/" + term);
        long bits = 0;
        for (int bit : format.matches("config:[-,\\d]+")
                ? Cpus.parse(format.substring("config:".length()))
                : List.<Integer>of()) {
            bits |= 1L << bit;
        }
        return bits;
    }

    private static long capability(Pmu pmu, String name) {
        String hex = pmu.file("caps/" + name);
        return hex.matches("\\p{XDigit}{1,15}") ? Long.parseLong(hex, 16) : 0;
    }
}
