package dev.pugmark.pass;

import dev.pugmark.recording.perfdata.RawRecord;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.RecordType;

/** What the kernel or the recorder dropped. */
public final class Losses {
    private long inRings;
    private long reportedByEvents;
    private long throttles;
    private long unknownEvent;

    /**
     * Samples that were taken but are not in the file. A ring that is full says how many records it dropped, and a
     * recent perf repeats that for each event when it ends, so the two are not added.
     */
    public long lost() {
        return Math.max(inRings, reportedByEvents);
    }

    public long throttles() {
        return throttles;
    }

    /** Samples whose id is that of no event in the header. */
    long unknownEvent() {
        return unknownEvent;
    }

    void countUnknownEvent() {
        unknownEvent++;
    }

    void apply(RawRecord record) {
        if (record.type == RecordType.LOST) {
            inRings += record.content().i64(16);
        } else if (record.type == RecordType.LOST_SAMPLES && (record.misc() & Misc.LOST_SAMPLES_BPF) == 0) {
            reportedByEvents += record.content().i64(8);
        } else if (record.type == RecordType.THROTTLE) {
            throttles++;
        }
    }
}
