package dev.pugmark.linux.write;

import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleType;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Map;

/** The header sections and records that describe the events. */
final class EventSections {
    private static final long UPDATE_NAME = 2;

    private EventSections() {}

    /** perf takes one attr size for a whole file. */
    static int attrSize(List<RecordedEvent> events) {
        long size = 0;
        for (RecordedEvent event : events) {
            size = Math.max(size, event.attr().get(AttrField.SIZE));
        }
        return (int) size;
    }

    static byte[] attr(RecordedEvent event, int size) {
        return event.attr().with(AttrField.SIZE, size).toBytes(ByteOrder.nativeOrder());
    }

    static void ids(RecordedEvent event, Encoder out) {
        for (long id : event.ids()) {
            out.u64(id);
        }
    }

    static void addTo(Map<Integer, byte[]> features, List<RecordedEvent> events) {
        int attrSize = attrSize(events);
        Encoder descriptions = new Encoder().u32(events.size()).u32(attrSize);
        Encoder groups = new Encoder();
        int groupCount = 0;
        for (int i = 0; i < events.size(); i++) {
            RecordedEvent event = events.get(i);
            descriptions.bytes(attr(event, attrSize)).u32(event.ids().size()).string(event.name());
            ids(event, descriptions);
            if (event.groupSize() > 1) {
                groups.string(event.groupName().isEmpty() ? "{anon_group}" : event.groupName());
                groups.u32(i).u32(event.groupSize());
                groupCount++;
            }
            if (event.attr().samples(SampleType.BRANCH_STACK)
                    && (event.attr().get(AttrField.BRANCH_SAMPLE_TYPE) & SampleType.BRANCH_CALL_STACK) == 0) {
                features.put(Feature.BRANCH_STACK, new byte[0]);
            }
        }
        features.put(Feature.EVENT_DESC, descriptions.toArray());
        if (groupCount > 0) {
            features.put(
                    Feature.GROUP_DESC,
                    new Encoder().u32(groupCount).bytes(groups.toArray()).toArray());
        }
    }

    static void nameRecords(List<RecordedEvent> events, Encoder out) {
        for (RecordedEvent event : events) {
            if (!event.ids().isEmpty()) {
                out.beginRecord(RecordType.EVENT_UPDATE, 0)
                        .u64(UPDATE_NAME)
                        .u64(event.ids().getFirst());
                out.terminated(event.name()).endRecord(0);
            }
        }
    }

    /** A feature section as a record; left out if it is too large to be one. */
    static void featureRecord(int feature, byte[] content, Encoder out) {
        if (content.length < 0xffff - 24) {
            out.beginRecord(RecordType.FEATURE, 0).u64(feature).bytes(content).endRecord(0);
        }
    }
}
