package dev.pugmark.linux.write;

import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.RecordType;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Notes the times of the first and the last sample, which perf needs for {@code --time 10%/1}. */
public final class SampleTimeSink implements RecordSink {
    private final RecordSink next;
    /** Where every event's samples have their time; -1 if they do not. */
    private int timeOffset = -1;

    private long first = Long.MAX_VALUE;
    private long last;

    public SampleTimeSink(RecordSink next) {
        this.next = next;
    }

    @Override
    public void start(List<RecordedEvent> events, Map<Integer, byte[]> features) {
        timeOffset = timeOffset(events.getFirst().attr());
        for (RecordedEvent event : events) {
            timeOffset = timeOffset(event.attr()) == timeOffset ? timeOffset : -1;
        }
        next.start(events, features);
    }

    private static int timeOffset(EventAttr attr) {
        return attr.timeOffset(RecordType.SAMPLE, 0);
    }

    @Override
    public void records(ByteBuffer records) {
        for (int at = records.position(); timeOffset >= 0 && at < records.limit(); at += records.getChar(at + 6)) {
            if (records.getInt(at) == RecordType.SAMPLE) {
                long time = records.getLong(at + timeOffset);
                first = Math.min(first, time);
                last = Math.max(last, time);
            }
        }
        next.records(records);
    }

    @Override
    public void trace(ByteBuffer recordAndTrace) {
        next.trace(recordAndTrace);
    }

    @Override
    public void endRound() {
        next.endRound();
    }

    @Override
    public void finish(Map<Integer, byte[]> features) {
        Map<Integer, byte[]> more = new TreeMap<>(features);
        if (first <= last) {
            more.put(Feature.SAMPLE_TIME, new Encoder().u64(first).u64(last).toArray());
        }
        next.finish(more);
    }
}
