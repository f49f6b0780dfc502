package dev.pugmark.recording.perfdata;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.recording.records.RecordType;
import it.unimi.dsi.fastutil.ints.Int2LongOpenHashMap;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A recording's records in the order of the file: compressed records, then those inside them. */
public final class RecordReader implements AutoCloseable {
    /**
     * A sequence of records.
     *
     * @param mayBeCut whether an incomplete last record is expected, and not a sign of damage
     */
    record Part(ByteSource supply, boolean mayBeCut) {}

    private static final int MAX_HEADER_RECORDS = 200_000;
    private static final int MAX_UNKNOWN_TYPES = 1 << 16;

    private final RawRecord record = new RawRecord();
    private final ArrayDeque<RawRecord> readAhead = new ArrayDeque<>();
    private final Iterator<Part> parts;
    private final Header header;
    private final Findings findings;
    private final long[] commonCounts = new long[128];
    private final Int2LongOpenHashMap otherCounts = new Int2LongOpenHashMap();
    private Part part;
    private @Nullable ZstdByteSource unpacked;
    private long bytesInEarlierParts;
    private boolean hasSeenSample;
    private boolean ended;
    private boolean isReadingAhead;

    RecordReader(List<Part> parts, Header header, Findings findings) {
        this.parts = parts.iterator();
        this.header = header;
        this.findings = findings;
        this.part = this.parts.next();
    }

    public RawRecord record() {
        return record;
    }

    public boolean next() {
        RawRecord early = readAhead.poll();
        if (early != null) {
            record.copyFrom(early);
            return true;
        }
        return readNext();
    }

    /** Takes in the records up to the first sample, and keeps them for {@link #next}. */
    void readHeaderAhead() {
        isReadingAhead = true;
        while (!hasSeenSample && readAhead.size() < MAX_HEADER_RECORDS && readNext()) {
            RawRecord kept = new RawRecord();
            kept.copyFrom(record);
            readAhead.add(kept);
        }
        isReadingAhead = false;
    }

    private boolean readNext() {
        while (!ended) {
            if ((unpacked != null && split(unpacked, false)) || split(part.supply(), part.mayBeCut())) {
                if (RecordType.isKernel(record.type)) {
                    hasSeenSample |= record.type == RecordType.SAMPLE;
                } else {
                    handleToolRecord();
                }
                count(record.type);
                return true;
            }
            finishPart();
        }
        return false;
    }

    /** False if {@link #next} would wait for a pipe. */
    public boolean isReady() {
        return !readAhead.isEmpty()
                || (unpacked != null && unpacked.limit > unpacked.position)
                || part.supply().isReady();
    }

    /** How much of the input has been read. */
    public long bytesRead() {
        return bytesInEarlierParts + (ended ? 0 : part.supply().offset());
    }

    /** The records read so far, by type. */
    public SortedMap<Integer, Long> counts() {
        SortedMap<Integer, Long> counts = new TreeMap<>(Integer::compareUnsigned);
        counts.putAll(otherCounts);
        for (int type = 0; type < commonCounts.length; type++) {
            if (commonCounts[type] > 0) {
                counts.put(type, commonCounts[type]);
            }
        }
        return counts;
    }

    @Override
    public void close() {
        if (unpacked != null) {
            unpacked.close();
            unpacked = null;
        }
    }

    private boolean split(ByteSource supply, boolean mayBeCut) {
        if (!supply.ensure(RecordType.HEADER_SIZE)) {
            return false;
        }
        record.pointAt(supply.window, supply.position);
        if (record.type >= RecordType.ATTR || record.size < RecordType.HEADER_SIZE) {
            if (!measureUnusual(supply, mayBeCut)) {
                return false;
            }
        }
        if (!supply.ensure(record.size + record.payloadSize) && !(mayBeCut && keepStartOfTrace(supply))) {
            return false;
        }
        record.bytes = supply.window;
        record.at = supply.position;
        supply.position += record.size + record.payloadSize;
        return true;
    }

    /** One buffer can be the whole trace, and its start is of use without its end. */
    private boolean keepStartOfTrace(ByteSource supply) {
        int present = supply.limit - supply.position - record.size;
        if (record.type != RecordType.AUXTRACE || present <= 0) {
            return false;
        }
        findings.add(FindingKind.INPUT_CUT
                .that(
                        supply.window.origin(),
                        ": offset 0x" + Long.toHexString(supply.offset()) + ": the last buffer of trace has only "
                                + present + " of its " + record.payloadSize + " bytes")
                .consequence(", which are used"));
        record.payloadSize = present;
        return true;
    }

    private boolean measureUnusual(ByteSource supply, boolean mayBeCut) {
        if (RecordType.isSimpleperf(record.type)) {
            record.size |= (record.misc() & 0x7fff) << 16;
        }
        if (record.size < RecordType.HEADER_SIZE) {
            // A file that was being written can end in zeros.
            if (mayBeCut && record.type == 0 && record.size == 0) {
                return false;
            }
            throw damaged(supply, "a record claims a size of " + record.size + " bytes, less than its own header");
        }
        if (record.type != RecordType.AUXTRACE && record.type != RecordType.TRACING_DATA) {
            return true;
        }
        if (!supply.ensure(record.size)) {
            return false;
        }
        Bytes content = supply.window.slice(supply.position, record.size);
        if (record.type == RecordType.TRACING_DATA && Header.holdsItsTracingData(content)) {
            return true;
        }
        long payload = record.type == RecordType.AUXTRACE ? content.i64(8) : content.u32(8);
        if (payload < 0 || payload > Integer.MAX_VALUE - (1 << 17)) {
            throw damaged(
                    supply,
                    "a record claims " + Long.toUnsignedString(payload) + " bytes of trace; the limit is 2 GiB");
        }
        record.payloadSize = (int) payload;
        return true;
    }

    private void handleToolRecord() {
        switch (record.type) {
            case RecordType.FINISHED_ROUND -> {
                if (isReadingAhead) {
                    return; // The records are kept, so their memory does not come free.
                }
                part.supply().roundFinished();
                if (unpacked != null) {
                    unpacked.roundFinished();
                }
            }
            case RecordType.COMPRESSED -> unpack(record.content().slice(RecordType.HEADER_SIZE));
            case RecordType.COMPRESSED2 ->
                unpack(record.content().slice(16, record.content().i64(8)));
            default -> header.absorb(record.content(), record.payload());
        }
    }

    private void unpack(Bytes compressed) {
        if (unpacked == null) {
            unpacked = new ZstdByteSource(compressed.origin(), compressed.order());
        } else if (record.bytes == unpacked.window) {
            throw damaged(unpacked, "a compressed record lies inside another");
        }
        unpacked.feed(compressed);
    }

    private void count(int type) {
        if (type >= 0 && type < commonCounts.length) {
            commonCounts[type]++;
        } else {
            otherCounts.addTo(type, 1);
            if (otherCounts.size() > MAX_UNKNOWN_TYPES) {
                throw record.content()
                        .damaged(
                                0,
                                "the records are of more than " + MAX_UNKNOWN_TYPES
                                        + " unknown types. The file is damaged: copy or record it again");
            }
        }
    }

    private void finishPart() {
        ByteSource supply = part.supply();
        if (supply.limit > supply.position && !part.mayBeCut()) {
            throw damaged(supply, "a record runs past the end of the data section");
        }
        remarkOnRest(supply);
        if (unpacked != null) {
            remarkOnRest(unpacked);
        }
        close();
        bytesInEarlierParts += supply.offset();
        ended = !parts.hasNext();
        part = ended ? part : parts.next();
    }

    private void remarkOnRest(ByteSource supply) {
        if (supply.limit > supply.position) {
            findings.add(FindingKind.INPUT_CUT
                    .that(
                            supply.window.origin(),
                            ": offset 0x" + Long.toHexString(supply.offset()) + ": the last "
                                    + (supply.limit - supply.position) + " bytes are not a whole record")
                    .consequence("; all records before them are used"));
        }
    }

    private static DamagedInputException damaged(ByteSource supply, String cause) {
        return supply.window.damaged(
                supply.position,
                cause + ". The file is damaged: copy or record it again, or cut it at this offset to use the rest");
    }
}
