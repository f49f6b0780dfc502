package dev.pugmark.pass;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.machine.state.Task;
import dev.pugmark.recording.perfdata.Event;

/** A sample that is needed after its turn. */
public record HeldSample(Bytes bytes, int at, Event event, Task task) {
    private static final int LARGEST_CHUNK = 1 << 24;

    /** One from a pipe is copied, so that a whole chunk is not kept for one record. */
    static HeldSample of(Bytes bytes, int at, Event event, Task task) {
        return bytes.length() > LARGEST_CHUNK
                ? new HeldSample(bytes, at, event, task)
                : new HeldSample(
                        Bytes.copyOf(bytes.toArray(at, bytes.u16(at + 6)), bytes.order(), bytes.origin()),
                        0,
                        event,
                        task);
    }
}
