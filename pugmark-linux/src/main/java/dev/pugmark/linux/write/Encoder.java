package dev.pugmark.linux.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;

/** Builds records and header sections in native byte order. */
public final class Encoder {
    private static final int STRING_ALIGNMENT = 64;

    private ByteBuffer bytes = ByteBuffer.allocate(256).order(ByteOrder.nativeOrder());
    private int recordStart;

    public Encoder u8(int value) {
        room(1).put((byte) value);
        return this;
    }

    public Encoder u16(int value) {
        room(2).putShort((short) value);
        return this;
    }

    public Encoder u32(int value) {
        room(4).putInt(value);
        return this;
    }

    public Encoder u64(long value) {
        room(8).putLong(value);
        return this;
    }

    public Encoder bytes(byte[] value) {
        room(value.length).put(value);
        return this;
    }

    public Encoder zeros(int count) {
        return bytes(new byte[count]);
    }

    /** Text and a NUL. */
    public Encoder terminated(String text) {
        return bytes(text.getBytes(UTF_8)).u8(0);
    }

    /** A header string: its padded length, then the text. */
    public Encoder string(String text) {
        byte[] encoded = text.getBytes(UTF_8);
        int padded = (encoded.length + STRING_ALIGNMENT) & -STRING_ALIGNMENT;
        return u32(padded).bytes(Arrays.copyOf(encoded, padded));
    }

    public Encoder strings(List<String> texts) {
        u32(texts.size());
        for (String text : texts) {
            string(text);
        }
        return this;
    }

    public Encoder beginRecord(int type, int misc) {
        recordStart = size();
        return u32(type).u16(misc).u16(0);
    }

    /** Pads the record to eight bytes, adds a sample id of zeros, and fills in the size. */
    public Encoder endRecord(int sampleIdSize) {
        zeros((-(size() - recordStart) & 7) + sampleIdSize);
        bytes.putShort(recordStart + 6, (short) (size() - recordStart));
        return this;
    }

    public int size() {
        return bytes.position();
    }

    public byte[] toArray() {
        return Arrays.copyOf(bytes.array(), size());
    }

    public ByteBuffer toBuffer() {
        return ByteBuffer.allocateDirect(size())
                .order(bytes.order())
                .put(bytes.array(), 0, size())
                .flip();
    }

    private ByteBuffer room(int count) {
        if (bytes.remaining() < count) {
            bytes = ByteBuffer.allocate(2 * (size() + count))
                    .order(bytes.order())
                    .put(bytes.flip());
        }
        return bytes;
    }
}
