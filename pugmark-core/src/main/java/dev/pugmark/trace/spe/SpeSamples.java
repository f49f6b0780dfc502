package dev.pugmark.trace.spe;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.perfdata.RecordSorter;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.BranchFlags;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.recording.records.TimeConversion;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Turns each SPE record into an ordinary sample record, which then takes its place in time among the others. */
public final class SpeSamples {
    public static final int AUXTRACE_TYPE = 4;
    private static final int SAMPLE_SIZE = 88 + 2 * SampleReader.BRANCH_SIZE;
    private static final int FIRST_VERSION_SIZE = 32;
    private static final long FIELDS = SampleType.IP
            | SampleType.TID
            | SampleType.ADDR
            | SampleType.CPU
            | SampleType.PERIOD
            | SampleType.BRANCH_STACK
            | SampleType.WEIGHT
            | SampleType.DATA_SRC
            | SampleType.PHYS_ADDR;

    private final PerfData data;
    private final RecordSorter sorter;
    private final Event event;
    private final boolean isTimed;
    private final Int2ObjectOpenHashMap<SourceList> sourcesByCpu = new Int2ObjectOpenHashMap<>();
    private final ByteBuffer sample;
    private @Nullable TimeConversion clock;
    private long damaged;
    private long fullBuffers;
    private long collisions;

    /** {@code info} is the AUXTRACE_INFO record, and {@code clock} the last TIME_CONV before it. */
    public SpeSamples(PerfData data, RecordSorter sorter, Bytes info, @Nullable TimeConversion clock) {
        this.data = data;
        this.sorter = sorter;
        this.clock = clock;
        // The first version has two words, and starts with the PMU's type; later ones start with their number and size.
        long pmu = info.i64(info.length() <= FIRST_VERSION_SIZE ? 16 : 32);
        EventAttr traced = data.header().events().list().stream()
                .map(Event::attr)
                .filter(attr -> attr.type() == pmu)
                .findFirst()
                .orElse(EventAttr.ZERO);
        isTimed = traced.samples(SampleType.TIME);
        String midr = Objects.toString(data.header().features().text(Feature.CPUID), "");
        sourcesByCpu.defaultReturnValue(
                midr.matches("0x\\p{XDigit}{1,15}|0x0\\p{XDigit}{15}")
                        ? SourceList.of(Long.decode(midr))
                        : SourceList.NONE);
        if (info.length() > FIRST_VERSION_SIZE) {
            readCpus(info);
        }
        long cpu = traced.samples(SampleType.CPU) ? 0 : SampleType.CPU;
        EventAttr attr = EventAttr.ZERO
                .with(AttrField.TYPE, EventAttr.TYPE_HARDWARE)
                .with(AttrField.CONFIG, 1)
                .with(AttrField.SAMPLE_PERIOD, Math.max(1, traced.get(AttrField.SAMPLE_PERIOD)))
                .with(AttrField.SAMPLE_TYPE, (FIELDS & ~cpu) | (isTimed ? SampleType.TIME : 0))
                .with(AttrField.SAMPLE_ID_ALL, 1);
        event = data.header().events().addSynthesized(attr, "instructions");
        sample = ByteBuffer.allocate(SAMPLE_SIZE).order(data.order());
        sorter.expectLateRecords();
    }

    /** After the header, each CPU has a magic, its number, and a count of words of which the first is its MIDR. */
    private void readCpus(Bytes info) {
        Cursor in = info.cursor(16 + 8 * info.i64(24));
        for (long left = info.i64(40); left > 0; left--) {
            in.skip(8);
            int cpu = (int) in.i64();
            sourcesByCpu.put(cpu, SourceList.of(in.slice(8 * in.i64()).i64(0)));
        }
    }

    /** Takes the flags of an AUX record. */
    public void noteLosses(long flags) {
        fullBuffers += flags & 1;
        collisions += flags >> 3 & 1;
    }

    public void setClock(TimeConversion conversion) {
        clock = conversion;
    }

    /** Takes an AUXTRACE record. A sample's pid is -1, as is its tid if only the context switches can tell. */
    public void decode(Bytes header, Bytes buffer) {
        SpeRecord record = null;
        for (SpePacket packet = new SpePacket(buffer); packet.next(); ) {
            if (packet.kind == SpePacket.Kind.BAD || packet.kind == SpePacket.Kind.CUT) {
                damaged++;
                record = null;
            } else if (packet.kind != SpePacket.Kind.PADDING) {
                record = record == null ? new SpeRecord() : record;
                record.take(packet);
                if (packet.kind == SpePacket.Kind.TIMESTAMP || packet.kind == SpePacket.Kind.END) {
                    emit(record, header.i32(36), header.i32(40));
                    record = null;
                }
            }
        }
        damaged += record == null ? 0 : 1;
    }

    public void finish() {
        if (fullBuffers > 0) {
            data.findings()
                    .add(FindingKind.SAMPLES_LOST
                            .about("SPE", "the SPE buffer was full " + Numbers.count(fullBuffers, "time"))
                            .consequence(", and the samples until it was emptied are missing")
                            .remedy(". Record with a longer period, or a larger AUX area")
                            .times(fullBuffers));
        }
        if (collisions > 0) {
            data.findings()
                    .add(FindingKind.SAMPLES_LOST
                            .about(
                                    "SPE",
                                    "in " + Numbers.count(collisions, "part")
                                            + " of the SPE data, samples were dropped because the one before was still in flight")
                            .remedy(". Record with a longer period")
                            .times(collisions));
        }
        if (damaged > 0) {
            data.findings()
                    .add(FindingKind.RECORDS_SKIPPED
                            .about(
                                    "SPE",
                                    "skipped " + Numbers.count(damaged, "piece")
                                            + " of the SPE data that are cut off or not understood")
                            .remedy("; report -D lists the packets")
                            .times(damaged));
        }
    }

    /** As perf lays them out: the branch itself, then one of which only the target is known. */
    private void putBranches(SpeRecord record) {
        boolean hasEarlier = record.previousTarget != 0;
        sample.putLong(!record.isBranch ? 0 : hasEarlier ? 2 : 1);
        if (record.isBranch) {
            sample.putLong(record.pc).putLong(record.branchTarget());
            sample.putLong(BranchFlags.inOrder(record.branchFlags(), sample.order()));
        }
        if (record.isBranch && hasEarlier) {
            sample.putLong(0).putLong(record.previousTarget).putLong(0);
        }
    }

    private void emit(SpeRecord record, int bufferTid, int cpu) {
        if (record.pc == 0) {
            damaged++;
            return;
        }
        if (isTimed && (record.timestamp == 0 || clock == null)) {
            data.findings()
                    .add(FindingKind.FIELD_ABSENT
                            .about("SPE", "some SPE records have no time")
                            .consequence(", so they are matched with the threads and mappings at the end")
                            .remedy(". Record with ts_enable=1"));
        }
        sample.clear()
                .putInt(RecordType.SAMPLE)
                .putShort((short) (record.exceptionLevel == 0 ? Misc.USER : Misc.KERNEL))
                .putShort((short) 0);
        sample.putLong(record.pc).putInt(-1).putInt(record.context != -1 ? record.context : cpu < 0 ? bufferTid : -1);
        if (isTimed) {
            sample.putLong(clock == null || record.timestamp == 0 ? 0 : clock.nanoseconds(record.timestamp));
        }
        sample.putLong(record.address);
        if (event.attr().samples(SampleType.CPU)) {
            sample.putInt(cpu).putInt(0);
        }
        sample.putLong(event.layout().defaultPeriod());
        putBranches(record);
        sample.putLong(record.totalLatency)
                .putLong(record.dataSource(sourcesByCpu.get(cpu)))
                .putLong(record.physicalAddress);
        sorter.insert(sample.putShort(6, (short) sample.position()).flip(), event);
    }
}
