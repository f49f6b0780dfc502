package dev.pugmark.linux.write;

import dev.pugmark.PugmarkException;
import dev.pugmark.perfdata.Feature;
import dev.pugmark.records.RecordType;
import java.nio.channels.WritableByteChannel;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Writes the form that needs no seeking: attrs and feature sections travel as records. */
public final class PipeFormWriter extends ChannelWriter {
    private static final int HEADER_SIZE = 16;

    public PipeFormWriter(WritableByteChannel channel, String name) {
        super(channel, name);
    }

    @Override
    public void start(List<RecordedEvent> events, Map<Integer, byte[]> known) {
        Encoder out = new Encoder().u64(MAGIC).u64(HEADER_SIZE);
        for (RecordedEvent event : events) {
            int start = out.size();
            out.beginRecord(RecordType.ATTR, 0).bytes(EventSections.attr(event, EventSections.attrSize(events)));
            EventSections.ids(event, out);
            if (out.size() - start > 0xffff) {
                throw new PugmarkException(event.name() + " has too many threads and CPUs for a pipe; use -o FILE");
            }
            out.endRecord(0);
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
}
