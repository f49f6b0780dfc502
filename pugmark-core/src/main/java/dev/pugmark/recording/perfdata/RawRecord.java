package dev.pugmark.recording.perfdata;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.recording.records.RecordType;
import org.jspecify.annotations.Nullable;

/** The record that a reader stands on; reused from record to record. */
public final class RawRecord {
    /** The window that holds the record. It stays valid after the reader has moved on. */
    public Bytes bytes = Bytes.EMPTY;

    public int at;
    public int type;
    public int size;
    /** The length of the trace or tracing data that follows the record, outside its size. */
    public int payloadSize;

    /** Points at a record whose size is in the usual place. */
    void pointAt(Bytes window, int recordAt) {
        bytes = window;
        at = recordAt;
        type = window.i32(recordAt);
        size = window.u16(recordAt + 6);
        payloadSize = 0;
    }

    void copyFrom(RawRecord other) {
        pointAt(other.bytes, other.at);
        size = other.size;
        payloadSize = other.payloadSize;
    }

    /** 0 if it has none. Without sample ids no record counts as having one: only their order ties them together. */
    public long time(@Nullable Event event) {
        if (event == null || event.layout().sampleIdSize() == 0) {
            return 0;
        }
        int offset = event.attr().timeOffset(type, size);
        return offset >= RecordType.HEADER_SIZE && offset + 8 <= size ? bytes.i64(at + offset) : 0;
    }

    public int misc() {
        return bytes.u16(at + 4);
    }

    /** The record with its header, as bytes of their own: reading past its end is then an error. */
    public Bytes content() {
        return bytes.slice(at, size);
    }

    public Bytes payload() {
        return bytes.slice((long) at + size, payloadSize);
    }

    /** Its offset in the file, or in the unpacked stream if it was compressed. */
    public long offset() {
        return bytes.base() + at;
    }
}
