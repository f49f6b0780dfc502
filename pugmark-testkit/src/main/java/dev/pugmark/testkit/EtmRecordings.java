package dev.pugmark.testkit;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Builds a perf.data file with a CoreSight trace, as perf records one for whole CPUs. */
public final class EtmRecordings {
    // Bits of TRCCONFIGR.
    public static final int BROADCAST = 1 << 3;
    public static final int CYCLES = 1 << 4;
    public static final int CONTEXT_ID = 1 << 6;
    public static final int VMID = 1 << 7 | 1 << 15;
    public static final int TIMESTAMPS = 1 << 11;
    public static final int RETURN_STACK = 1 << 12;
    // Flags of an AUX record.
    public static final int TRUNCATED = 1;
    public static final int OVERWRITE = 2;
    public static final int RAW = 0x100;

    public static final long IDR0 = 0x28000ea1;
    public static final long IDR1 = 0x4100f423;
    public static final long IDR2 = 0x20001088;
    private static final int PMU = 9;

    /** For the side band. */
    public final Recordings records =
            new Recordings().withType(PMU).withFields(1 << 16, 0, 0).withFeature(6, 8, "aarch64");

    /** The thread that AUXTRACE records name. For all threads, perf writes -1 and simpleperf 0. */
    public int bufferThread = -1;

    /** The thread that AUX records name. */
    public int runningThread;

    private final long[] offsets;
    private final List<Long> index = new ArrayList<>();

    /** A timestamp is a nanosecond. The trace id of a CPU is 0x10 + 2 * cpu, unless {@link #traceId} says otherwise. */
    public EtmRecordings(int version, int cpus, int configuration, int maxSpeculation, boolean isEte) {
        offsets = new long[cpus];
        List<Object> units = new ArrayList<>();
        for (int cpu = 0; cpu < cpus; cpu++) {
            List<Long> registers = new ArrayList<>(List.of(
                    (long) configuration,
                    0x10L + 2L * cpu,
                    IDR0,
                    isEte ? 0x4100fff0 : IDR1,
                    IDR2,
                    (long) maxSpeculation,
                    0xccL));
            registers.addAll(isEte ? List.of(0x47705a13L) : List.of());
            registers.addAll(version == 2 ? List.of(1L) : List.of());
            units.addAll(List.of(isEte ? 0x5050505050505050L : 0x4040404040404040L, (long) cpu));
            units.addAll(version > 0 ? List.of((long) registers.size()) : List.of());
            units.addAll(registers);
        }
        records.record(79, 0, 0L, 1L, 0L, 0L, 0L, 1L);
        records.record(70, 0, 3, 0, (long) version, (long) PMU << 32 | cpus, 0L, units.toArray());
    }

    private EtmRecordings(long[][] units) {
        offsets = new long[units.length];
        List<Object> words = new ArrayList<>();
        for (int cpu = 0; cpu < units.length; cpu++) {
            words.addAll(List.of(0x3030303030303030L, (long) cpu, (long) units[cpu].length));
            Arrays.stream(units[cpu]).forEach(words::add);
        }
        records.withFeature(6, 8, "armv7l");
        records.record(70, 0, 3, 0, 1L, (long) PMU << 32 | units.length, 0L, words.toArray());
    }

    /** With an ETMv3 or a PTM on each CPU, given by its ETMCR, ETMTRACEIDR, ETMCCER and ETMIDR. */
    public static EtmRecordings ofArmv7(long[]... units) {
        return new EtmRecordings(units);
    }

    /** An AUX_OUTPUT_HW_ID record; a sink of -1 gives the first form, which has none. */
    public EtmRecordings traceId(int cpu, int id, int sink) {
        records.onCpu(cpu).sideBand(21, 0, 0, 0, sink < 0 ? (long) id : 1L << 56 | (long) sink << 8 | id);
        return this;
    }

    /** An AUX record, and its bytes in an AUXTRACE record. */
    public EtmRecordings trace(int cpu, int flags, byte[] bytes) {
        announce(cpu, flags, bytes.length);
        offsets[cpu] -= bytes.length;
        return unannounced(cpu, bytes);
    }

    /** An AUXTRACE record alone. */
    public EtmRecordings unannounced(int cpu, byte[] bytes) {
        long offset = offsets[cpu];
        offsets[cpu] += bytes.length;
        byte[] padded = Arrays.copyOf(bytes, (bytes.length + 7) & -8);
        // perf finds the trace only through the index.
        index.addAll(List.of(records.position(), 48L));
        records.withFeature(18, (long) index.size() / 2, index.toArray());
        records.record(71, 0, (long) padded.length, offset, offset + cpu, cpu, bufferThread, cpu, 0)
                .payload(padded);
        return this;
    }

    /** An AUX record alone. */
    public EtmRecordings announce(int cpu, int flags, int size) {
        long offset = offsets[cpu] + ((flags & OVERWRITE) != 0 ? size : 0);
        records.onCpu(cpu).sideBand(11, 0, runningThread, runningThread, offset, (long) size, (long) flags);
        offsets[cpu] += size;
        return this;
    }

    /** A record that a CPU has switched to a thread. */
    public EtmRecordings switchTo(int cpu, long time, int tid) {
        records.onCpu(cpu).at(time).sideBand(15, 0, tid, tid, 0, 0);
        return this;
    }
}
