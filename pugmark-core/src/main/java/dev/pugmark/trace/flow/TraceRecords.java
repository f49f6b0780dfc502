package dev.pugmark.trace.flow;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.BytesInputStream;
import dev.pugmark.base.bytes.Compression;
import dev.pugmark.base.bytes.Expansion;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.perfdata.RawRecord;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleReader;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Collects a recording's hardware trace: its description, its buffers by CPU or thread, and where data was lost. */
public final class TraceRecords {

    /** The payload of an AUXTRACE record, at an offset in its stream. */
    public record Buffer(long offset, long reference, Bytes bytes) {}

    /** One stream. {@code losses} are the offsets after which the kernel found its buffer full. */
    public record Queue(int cpu, int tid, List<Buffer> buffers, NavigableSet<Long> losses) {}

    /** An AUX record: the kernel has written so many bytes of trace. */
    public record Aux(int cpu, int tid, long time, long offset, long size, long flags) {
        /** Among the flags. */
        public static final int RAW = 0x100;

        public boolean isTruncated() {
            return (flags & 1) != 0;
        }

        /** Where it lies in its stream. In a buffer that is being overwritten, the offset is that of its end. */
        public long start() {
            return (flags & 2) != 0 ? offset - size : offset;
        }

        /** Whether CoreSight's formatter was not in the way. */
        public boolean isRaw() {
            return (flags & 0xff00) == RAW;
        }
    }

    /** An AUX_OUTPUT_HW_ID record. */
    public record HardwareId(int cpu, long value) {}

    private final PerfData data;
    private final Map<Integer, Queue> queues = new TreeMap<>();
    private final List<Aux> written = new ArrayList<>();
    private final Set<HardwareId> hardwareIds = new LinkedHashSet<>();
    private final SampleReader ids = new SampleReader();
    private @Nullable Bytes info;
    private @Nullable Spool spool;
    private long packedSize;
    private long unpackedSize;

    public TraceRecords(PerfData data) {
        this.data = data;
    }

    public void take(RawRecord record) {
        switch (record.type) {
            case RecordType.AUXTRACE_INFO -> info = record.content();
            case RecordType.AUXTRACE -> takeBuffer(record.content(), record.payload());
            case RecordType.AUX, RecordType.AUX_OUTPUT_HW_ID -> takeKernels(record);
            default -> {}
        }
    }

    private void takeKernels(RawRecord record) {
        Bytes content = record.content();
        Event event = data.header().events().of(record.bytes, record.at, record.type, record.size);
        if (event == null) {
            return;
        }
        ids.readSampleId(record.bytes, record.at, event.layout());
        if (record.type == RecordType.AUX) {
            written.add(new Aux(ids.cpu, ids.tid, ids.time, content.i64(8), content.i64(16), content.i64(24)));
        } else {
            hardwareIds.add(new HardwareId(ids.cpu, content.i64(8)));
        }
    }

    private void takeBuffer(Bytes record, Bytes payload) {
        Queue queue = queues.get(record.i32(32));
        if (queue == null) {
            queue = new Queue(record.i32(40), record.i32(36), new ArrayList<>(), new TreeSet<>());
            queues.put(record.i32(32), queue);
        }
        boolean isPacked = isPacked(queue, payload);
        Bytes kept = isPacked ? unpack(payload) : payload;
        // The side band that explains a buffer comes after it, so what a pipe brings has to wait on disk. Unpacked
        // buffers go there too, since a process can have only so many mappings.
        if (isPacked || data.size() == 0) {
            spool = spool == null ? new Spool(data.input().name()) : spool;
            kept = spool.keep(kept);
        }
        queue.buffers.add(new Buffer(record.i64(16), record.i64(24), kept));
    }

    /** With {@code -z}, simpleperf makes each buffer a zstd frame. Only it names the thread 0. */
    private static boolean isPacked(Queue queue, Bytes payload) {
        return queue.tid == 0
                && Compression.detect(payload.toArray(0, Math.min(payload.length(), Compression.MAGIC_LENGTH)))
                        == Compression.ZSTD;
    }

    /** What cannot be unpacked shows as trace that was announced and is missing. */
    private Bytes unpack(Bytes payload) {
        try (InputStream in = Compression.ZSTD.decompress(new BytesInputStream(payload))) {
            MappedFile unpacked = MappedFile.spool(in, payload.origin());
            packedSize += payload.length();
            unpackedSize += unpacked.size();
            if (Expansion.isExcessive(packedSize, unpackedSize)) {
                throw payload.damaged(0, "the trace up to here unpacks to " + Expansion.limit());
            }
            return unpacked.slice(0, unpacked.size(), payload.order());
        } catch (IOException e) {
            throw Failures.of("cannot unpack a buffer of trace in " + payload.origin(), e);
        }
    }

    public EventAttr attrOf(long pmuType, String kindWithArticle) {
        for (Event event : data.header().events().list()) {
            if (event.attr().type() == pmuType) {
                return event.attr();
            }
        }
        throw new PugmarkException(data.input().name() + " describes " + kindWithArticle + " trace of PMU " + pmuType
                + ", but has no such event. The file is damaged: copy or record it again");
    }

    public PerfData data() {
        return data;
    }

    /** The type in AUXTRACE_INFO; 0 if there is no such record. */
    public int type() {
        return info == null ? 0 : info.i32(8);
    }

    /** The AUXTRACE_INFO record. */
    public Bytes info() {
        return requireNonNull(info);
    }

    /** Whether records are missing at the end. Call it after the last record. */
    public boolean isCut() {
        return data.findings().has(FindingKind.INPUT_CUT);
    }

    /** Call it after the last record. */
    public Collection<Queue> queues() {
        if (spool != null) {
            spool.close();
        }
        for (Aux aux : written) {
            Queue queue = aux.isTruncated() ? queueOf(aux) : null;
            if (queue != null) {
                queue.losses.add(aux.offset + aux.size);
            }
        }
        return queues.values();
    }

    /** In time order. */
    public List<Aux> written() {
        return written;
    }

    /** What the kernel announced for CPUs or threads of which the file has no bytes at all; null if there is no such thing. */
    public @Nullable String describeAbsent() {
        int count = 0;
        long bytes = 0;
        for (Aux aux : written) {
            // What is being overwritten reaches the file only if a snapshot is asked for.
            if (aux.size > 0 && aux.start() == aux.offset && queueOf(aux) == null) {
                count++;
                bytes += aux.size;
            }
        }
        return count == 0
                ? null
                : Numbers.count(count, "AUX record") + (count == 1 ? " announces " : " announce ")
                        + Numbers.count(bytes, "byte") + " of trace, but that data is missing: "
                        + (isCut()
                                ? "the recording ends early"
                                : "the recorder never wrote it to the file (no AUXTRACE record has it)");
    }

    /** Refuses a whole file that has none of the trace that the kernel wrote for it. */
    public void requireAnnouncedBytes() {
        String absent = queues.isEmpty() && !isCut() ? describeAbsent() : null;
        if (absent != null) {
            throw new PugmarkException(data.input().name() + " holds no trace bytes: " + absent + ". Record it again");
        }
    }

    public Set<HardwareId> hardwareIds() {
        return hardwareIds;
    }

    /** Null if no bytes of its stream are in the recording. */
    public @Nullable Queue queueOf(Aux aux) {
        for (Queue queue : queues.values()) {
            if (queue.cpu >= 0 ? queue.cpu == aux.cpu : queue.tid == aux.tid || queues.size() == 1) {
                return queue;
            }
        }
        return null;
    }
}
