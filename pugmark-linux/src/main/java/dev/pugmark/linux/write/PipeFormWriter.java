package dev.pugmark.linux.write;

import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.records.RecordType;
import java.nio.channels.WritableByteChannel;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Writes the form that needs no seeking: attrs and feature sections travel as records. */
public final class PipeFormWriter extends ChannelWriter {
    private static final int HEADER_SIZE = 16;
    private static final int IDS_IN_A_RECORD = 8160;

    public PipeFormWriter(WritableByteChannel channel, String name) {
        super(channel, name);
    }

    @Override
    public void start(List<RecordedEvent> events, Map<Integer, byte[]> known) {
        Encoder out = new Encoder().u64(MAGIC).u64(HEADER_SIZE);
        int attrSize = EventSections.attrSize(events);
        for (RecordedEvent event : events) {
            attrRecord(event, attrSize, 0, out);
        }
        // These come last, so that the events keep their numbers in perf, which takes each record for an event.
        for (RecordedEvent event : events) {
            for (int from = IDS_IN_A_RECORD; from < event.ids().size(); from += IDS_IN_A_RECORD) {
                EventSections.nameRecords(List.of(event), out);
                attrRecord(event, attrSize, from, out);
            }
        }
        Map<Integer, byte[]> features = new TreeMap<>(known);
        EventSections.addTo(features, events);
        byte[] tracing = features.remove(Feature.TRACING_DATA);
        features.forEach((feature, content) -> EventSections.featureRecord(feature, content, out));
        if (tracing != null) {
            int padded = (tracing.length + 7) & -8;
            out.beginRecord(RecordType.TRACING_DATA, 0).u32(padded).endRecord(0).bytes(Arrays.copyOf(tracing, padded));
        }
        EventSections.nameRecords(events, out);
        append(out.toBuffer());
    }

    /** Build ids are in the mapping records already, and perf's own sections make no sense this late. */
    @Override
    public void finish(Map<Integer, byte[]> late) {
        Encoder out = new Encoder();
        late.forEach((feature, content) -> {
            if (feature > Feature.E_MACHINE) {
                EventSections.featureRecord(feature, content, out);
            }
        });
        append(out.toBuffer());
    }

    /** A record is too small for the ids of many threads on many CPUs. One that goes on repeats the event's first id. */
    private static void attrRecord(RecordedEvent event, int attrSize, int from, Encoder out) {
        List<Long> ids = event.ids();
        out.beginRecord(RecordType.ATTR, 0).bytes(EventSections.attr(event, attrSize));
        if (from > 0) {
            out.u64(ids.getFirst());
        }
        ids.subList(from, Math.min(ids.size(), from + IDS_IN_A_RECORD)).forEach(out::u64);
        out.endRecord(0);
    }
}
