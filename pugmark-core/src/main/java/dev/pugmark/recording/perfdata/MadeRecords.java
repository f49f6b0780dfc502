package dev.pugmark.recording.perfdata;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Records that a decoder made, kept outside the heap like those that were read. */
final class MadeRecords extends BufferedByteSource {
    private ByteBuffer pending = ByteBuffer.allocate(0);

    MadeRecords(ByteOrder order) {
        super("a decoded sample", 0, order);
    }

    /** Stores a record, and points {@code stored} at it. */
    void add(ByteBuffer record, RawRecord stored) {
        pending = record;
        ensure(record.remaining());
        stored.pointAt(window, position);
        position = limit;
    }

    @Override
    boolean produce(ByteBuffer room) {
        int count = Math.min(room.remaining(), pending.remaining());
        room.put(pending.slice(pending.position(), count));
        pending.position(pending.position() + count);
        return count > 0;
    }
}
