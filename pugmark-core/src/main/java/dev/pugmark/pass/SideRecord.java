package dev.pugmark.pass;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.machine.state.Task;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleReader;

/**
 * A record that is no sample, in its place among the samples.
 *
 * @param ids its sample id; of a recording without those, only the thread that the record is about
 * @param event the one that wrote it
 */
public record SideRecord(Bytes content, SampleReader ids, Event event, Task task) {
    public int type() {
        return content.i32(0);
    }

    static SideRecord in(Batch batch, int index) {
        Bytes content = batch.bytes[index].slice(batch.at[index], batch.bytes[index].u16(batch.at[index] + 6));
        return new SideRecord(content, idsOf(content, batch.events[index]), batch.events[index], batch.tasks[index]);
    }

    static SampleReader idsOf(Bytes content, Event event) {
        SampleReader ids = new SampleReader();
        ids.readSampleId(content, 0, event.layout());
        int tidAt = tidAt(content.i32(0));
        if (event.layout().sampleIdSize() == 0 && tidAt != 0) {
            ids.pid = content.i32(8);
            ids.tid = content.i32(tidAt);
            ids.cpu = 0;
        }
        return ids;
    }

    /** Where a record has the thread that it is about; 0 if that is the one which wrote it. Its process is at 8. */
    static int tidAt(int type) {
        return switch (type) {
            case RecordType.MMAP, RecordType.MMAP2, RecordType.COMM -> 12;
            case RecordType.FORK, RecordType.EXIT -> 16;
            default -> 0;
        };
    }
}
