package dev.pugmark.export.tools;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.base.text.TextBuffer;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A protocol buffer message as it is written. It can be cleared and used again. */
final class Message {
    private static final int FIXED_64 = 1;
    private static final int LENGTH_DELIMITED = 2;

    private final TextBuffer bytes = new TextBuffer();

    Message clear() {
        bytes.clear();
        return this;
    }

    Message number(int field, long value) {
        bytes.varint((long) field << 3).varint(value);
        return this;
    }

    Message fixed64(int field, long value) {
        bytes.varint((long) field << 3 | FIXED_64)
                .put(ByteBuffer.allocate(Long.BYTES)
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .putLong(value)
                        .array());
        return this;
    }

    /** One item of a packed field. Add them to a message of their own, and that with {@link #message}. */
    Message item(long value) {
        bytes.varint(value);
        return this;
    }

    Message text(int field, String value) {
        return bytes(field, value.getBytes(UTF_8));
    }

    Message bytes(int field, byte[] value) {
        bytes.varint((long) field << 3 | LENGTH_DELIMITED).varint(value.length).put(value);
        return this;
    }

    Message message(int field, Message value) {
        bytes.varint((long) field << 3 | LENGTH_DELIMITED)
                .varint(value.bytes.length())
                .put(value.bytes);
        return this;
    }

    Message fieldsOf(Message other) {
        bytes.put(other.bytes);
        return this;
    }

    /** For an outermost message, which has no length and so can be written in parts. */
    void flushIfLarge(OutputStream out) {
        bytes.flushIfLarge(out);
    }

    void flushTo(OutputStream out) {
        bytes.flushTo(out);
    }
}
