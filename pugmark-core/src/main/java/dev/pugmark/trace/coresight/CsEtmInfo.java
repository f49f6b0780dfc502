package dev.pugmark.trace.coresight;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.trace.etm.Etm3Config;
import dev.pugmark.trace.etm.EtmConfig;
import dev.pugmark.trace.flow.TraceRecords;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a recording's AUXTRACE_INFO and AUX_OUTPUT_HW_ID records say of its trace units. */
final class CsEtmInfo {
    private static final long ETM3 = 0x3030303030303030L;
    private static final long ETM4 = 0x4040404040404040L;
    private static final long ETE = 0x5050505050505050L;
    private static final int LATEST_VERSION = 2;

    private static final int NO_SINK = -1;

    /** One CPU's trace unit. */
    static final class Unit {
        final int cpu;
        final Protocol protocol;
        /** Whether its timestamps are the counter that the kernel's clock is made from. */
        final boolean hasKernelTime;

        int traceId;
        private long sink = NO_SINK;
        private boolean hasIdFromKernel;

        Unit(int cpu, Protocol protocol, long traceIdRegister, boolean hasKernelTime) {
            this.cpu = cpu;
            this.protocol = protocol;
            this.hasKernelTime = hasKernelTime;
            traceId = (int) traceIdRegister & 0x7f;
        }
    }

    final long pmuType;
    final boolean isSnapshot;
    final List<Unit> units = new ArrayList<>();

    CsEtmInfo(Bytes record) {
        long version = record.i64(16);
        if (version < 0 || version > LATEST_VERSION) {
            throw record.damaged(
                    16,
                    "the CoreSight metadata has version " + Long.toUnsignedString(version)
                            + ", and the last that is known is " + LATEST_VERSION);
        }
        pmuType = record.i64(24) >>> 32;
        isSnapshot = record.i64(32) != 0;
        int at = 40;
        for (long cpus = record.i64(24) & 0xffffffffL; cpus > 0; cpus--) {
            long magic = record.i64(at);
            if (magic != ETM3 && magic != ETM4 && magic != ETE) {
                throw record.damaged(at, "0x" + Long.toHexString(magic) + " is no kind of CoreSight trace unit");
            }
            // From version 1 on, each CPU says how many registers follow.
            long count = version > 0 ? record.i64(at + 16) : magic == ETM3 ? 4 : magic == ETM4 ? 7 : 8;
            int start = at + (version > 0 ? 24 : 16);
            Bytes registers = record.slice(start, 8 * Math.min(count & 0xffffffffL, Integer.MAX_VALUE));
            units.add(unitOf(magic, (int) record.i64(at + 8), registers));
            at = start + registers.length();
        }
    }

    private static Unit unitOf(long magic, int cpu, Bytes registers) {
        if (magic == ETM3) {
            Etm3Config config = Etm3Config.of(registers.i64(0), registers.i64(24), registers.i64(16));
            return new Unit(cpu, new Protocol.Instructions(config), registers.i64(8), false);
        }
        int sourceAt = magic == ETE ? 64 : 56;
        EtmConfig config = EtmConfig.of(
                registers.i64(0),
                registers.i64(16),
                registers.i64(24),
                registers.i64(32),
                registers.i64(40),
                magic == ETE ? registers.i64(56) : 0,
                false);
        return new Unit(
                cpu,
                new Protocol.Instructions(config),
                registers.i64(8),
                registers.contains(sourceAt, 8) && registers.i64(sourceAt) == 1);
    }

    /** The trace id is in the lowest byte. From minor version 1 on, the sink's id follows: each sink has its own trace ids. */
    void take(TraceRecords.HardwareId id, Findings findings) {
        Unit unit = ofCpu(id.cpu());
        if (id.value() >>> 60 != 0) {
            findings.add(FindingKind.RECORDS_SKIPPED
                    .about(
                            "AUX_OUTPUT_HW_ID",
                            "an AUX_OUTPUT_HW_ID record has the unknown version " + (id.value() >>> 60))
                    .consequence(", and is passed over"));
        } else if (unit != null) {
            unit.traceId = (int) id.value() & 0x7f;
            unit.sink = (id.value() >>> 56) == 0 ? NO_SINK : id.value() >>> 8 & 0xffffffffL;
            unit.hasIdFromKernel = true;
        }
    }

    @Nullable
    Unit ofCpu(int cpu) {
        for (Unit unit : units) {
            if (unit.cpu == cpu) {
                return unit;
            }
        }
        return null;
    }

    /** The unit that has a trace id in the buffer of a CPU, or of a thread for -1. */
    @Nullable
    Unit ofTraceId(int traceId, int bufferCpu) {
        Unit reader = ofCpu(bufferCpu);
        Unit declared = null;
        for (Unit unit : units) {
            if (unit.traceId == traceId
                    && (reader == null || unit.sink == NO_SINK || reader.sink == NO_SINK || unit.sink == reader.sink)) {
                if (unit.hasIdFromKernel) {
                    return unit;
                }
                declared = declared == null ? unit : declared;
            }
        }
        return declared;
    }
}
