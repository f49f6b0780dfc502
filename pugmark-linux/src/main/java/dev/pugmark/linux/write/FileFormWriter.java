package dev.pugmark.linux.write;

import dev.pugmark.PugmarkException;
import dev.pugmark.recording.perfdata.Feature;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Writes the seekable form. Until {@link #finish} the header is marked as unfinished, and gives the size of the data up to
 * the last round, which is what perf reads. The attrs are there from the start, and the event names and the
 * architecture are among the first records, so that a killed recorder's file can be read in full.
 */
public final class FileFormWriter extends ChannelWriter {
    private static final int HEADER_SIZE = 104;
    private static final int SECTION_SIZE = 16;
    private static final int DATA_SIZE_FIELD = 48;
    private static final int MARK_FIELD = 56;
    private static final int FEATURE_BITS_FIELD = 72;
    private static final List<Integer> EARLY_FEATURES =
            List.of(Feature.HOSTNAME, Feature.OSRELEASE, Feature.ARCH, Feature.CPUID, Feature.COMPRESSED);

    private final FileChannel file;
    private final Map<Integer, byte[]> features = new TreeMap<>();
    private final Encoder traceIndex = new Encoder();
    private long dataStart;
    private boolean hasRound;

    public FileFormWriter(FileChannel file, String name) {
        super(file, name);
        this.file = file;
    }

    @Override
    public void start(List<RecordedEvent> events, Map<Integer, byte[]> known) {
        features.putAll(known);
        EventSections.addTo(features, events);
        int attrSize = EventSections.attrSize(events);
        Encoder ids = new Encoder();
        Encoder attrs = new Encoder();
        for (RecordedEvent event : events) {
            attrs.bytes(EventSections.attr(event, attrSize));
            attrs.u64(HEADER_SIZE + (long) ids.size()).u64(8L * event.ids().size());
            EventSections.ids(event, ids);
        }
        long attrsStart = HEADER_SIZE + (long) ids.size();
        dataStart = attrsStart + attrs.size();
        Encoder out = new Encoder().u64(MAGIC).u64(HEADER_SIZE).u64(attrSize + (long) SECTION_SIZE);
        out.u64(attrsStart).u64(attrs.size()).u64(dataStart).u64(0).u64(Feature.UNFINISHED_MARK);
        out.zeros(HEADER_SIZE - out.size()).bytes(ids.toArray()).bytes(attrs.toArray());
        for (int feature : EARLY_FEATURES) {
            byte[] content = features.get(feature);
            if (content != null) {
                EventSections.featureRecord(feature, content, out);
            }
        }
        EventSections.nameRecords(events, out);
        append(out.toBuffer());
    }

    @Override
    public void trace(ByteBuffer recordAndTrace) {
        traceIndex.u64(size()).u64(recordAndTrace.getChar(6));
        super.trace(recordAndTrace);
    }

    @Override
    public void endRound() {
        super.endRound();
        patch(DATA_SIZE_FIELD, new Encoder().u64(size() - dataStart));
        hasRound = true;
    }

    /** The data size, then the sections, then the bits that announce them: the file is valid between any two writes. */
    @Override
    public void finish(Map<Integer, byte[]> late) {
        features.putAll(late);
        if (traceIndex.size() > 0) {
            features.put(
                    Feature.AUXTRACE,
                    new Encoder()
                            .u64(traceIndex.size() / SECTION_SIZE)
                            .bytes(traceIndex.toArray())
                            .toArray());
        }
        long dataEnd = size();
        patch(DATA_SIZE_FIELD, new Encoder().u64(dataEnd - dataStart).u64(0));

        long[] present = new long[Feature.LIMIT / 64];
        Encoder sections = new Encoder();
        long at = size() + (long) SECTION_SIZE * features.size();
        for (Map.Entry<Integer, byte[]> feature : features.entrySet()) {
            present[feature.getKey() / 64] |= 1L << (feature.getKey() % 64);
            sections.u64(at).u64(feature.getValue().length);
            at += feature.getValue().length;
        }
        for (byte[] content : features.values()) {
            sections.bytes(content);
        }
        try {
            append(sections.toBuffer());
        } catch (PugmarkException full) {
            leaveUnfinished(dataEnd);
            throw full;
        }
        patch(
                FEATURE_BITS_FIELD,
                new Encoder().u64(present[0]).u64(present[1]).u64(present[2]).u64(present[3]));
    }

    @Override
    PugmarkException failure(IOException cause) {
        return new PugmarkException(
                super.failure(cause).getMessage() + (hasRound ? ". What it holds so far can be read" : "")
                        + "; make room, or name another place with -o",
                cause);
    }

    private void leaveUnfinished(long dataEnd) {
        try {
            file.truncate(dataEnd);
        } catch (IOException e) {
            throw failure(e);
        }
        patch(MARK_FIELD, new Encoder().u64(Feature.UNFINISHED_MARK));
    }

    private void patch(long position, Encoder content) {
        try {
            file.write(content.toBuffer(), position);
        } catch (IOException e) {
            throw failure(e);
        }
    }
}
