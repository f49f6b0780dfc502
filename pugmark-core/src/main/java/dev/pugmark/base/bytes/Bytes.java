package dev.pugmark.base.bytes;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.MappedByteBuffer;
import java.util.zip.Checksum;

/**
 * An immutable view of up to 2 GiB of native memory, with a byte order. Every read is checked, and one out of range
 * throws {@link DamagedInputException} with the offset in the original file. Safe for use by many threads.
 *
 * <p>It rests on direct buffers, not on memory segments: those are as fast once compiled by C2, but several times
 * slower before, and most commands end within a second.
 */
public final class Bytes {
    public static final Bytes EMPTY = copyOf(new byte[0], ByteOrder.LITTLE_ENDIAN, "nothing");

    private static final int LONGEST_STRING = 1 << 20;

    // With this static type there is one implementation of each getter, so even C1 inlines it.
    private final MappedByteBuffer buffer;
    private final String origin;
    private final long base;

    private Bytes(ByteBuffer direct, ByteOrder order, String origin, long base) {
        this.buffer = (MappedByteBuffer) direct.order(order);
        this.origin = origin;
        this.base = base;
    }

    /** Views a direct buffer from index 0 to its limit; {@code base} is where that lies in {@code origin}. */
    public static Bytes of(ByteBuffer direct, ByteOrder order, String origin, long base) {
        return new Bytes(direct.slice(0, direct.limit()), order, origin, base);
    }

    public static Bytes copyOf(byte[] bytes, ByteOrder order, String origin) {
        return new Bytes(ByteBuffer.allocateDirect(bytes.length).put(0, bytes), order, origin, 0);
    }

    public int length() {
        return buffer.limit();
    }

    public ByteOrder order() {
        return buffer.order();
    }

    /** What these bytes are part of, for messages. */
    public String origin() {
        return origin;
    }

    /** The offset of byte 0 in the origin. */
    public long base() {
        return base;
    }

    public Bytes withOrder(ByteOrder order) {
        return of(buffer, order, origin, base);
    }

    public boolean contains(long at, long count) {
        return at >= 0 && count >= 0 && count <= length() - at;
    }

    public Bytes slice(long at, long count) {
        require(at, count);
        return new Bytes(buffer.slice((int) at, (int) count), order(), origin, base + at);
    }

    public Bytes slice(long at) {
        return slice(at, length() - at);
    }

    /** A buffer over the same memory, for libraries and channels. Do not write to it. */
    public ByteBuffer asBuffer() {
        return buffer.slice(0, length()).order(order());
    }

    public byte i8(int at) {
        try {
            return buffer.get(at);
        } catch (IndexOutOfBoundsException e) {
            throw pastEnd(at, 1);
        }
    }

    public int u8(int at) {
        return i8(at) & 0xff;
    }

    public short i16(int at) {
        try {
            return buffer.getShort(at);
        } catch (IndexOutOfBoundsException e) {
            throw pastEnd(at, 2);
        }
    }

    public int u16(int at) {
        return i16(at) & 0xffff;
    }

    public int i32(int at) {
        try {
            return buffer.getInt(at);
        } catch (IndexOutOfBoundsException e) {
            throw pastEnd(at, 4);
        }
    }

    public long u32(int at) {
        return i32(at) & 0xffff_ffffL;
    }

    public long i64(int at) {
        try {
            return buffer.getLong(at);
        } catch (IndexOutOfBoundsException e) {
            throw pastEnd(at, 8);
        }
    }

    /** An unsigned number of 1, 2, 4 or 8 bytes. */
    public long unsigned(int at, int size) {
        return switch (size) {
            case 8 -> i64(at);
            case 4 -> u32(at);
            case 2 -> u16(at);
            case 1 -> u8(at);
            default -> throw damaged(at, "a number cannot be " + size + " bytes long");
        };
    }

    public byte[] toArray(long at, long count) {
        require(at, count);
        byte[] copy = new byte[(int) count];
        buffer.get((int) at, copy);
        return copy;
    }

    public void copyTo(int at, byte[] target, int targetAt, int count) {
        require(at, count);
        buffer.get(at, target, targetAt, count);
    }

    /** Through a copy: if the file has shrunk, a checksum's own code would crash the JVM on its mapping. */
    public void addTo(Checksum checksum) {
        byte[] block = new byte[Math.min(length(), 1 << 16)];
        for (int at = 0, count; at < length(); at += count) {
            count = Math.min(block.length, length() - at);
            copyTo(at, block, 0, count);
            checksum.update(block, 0, count);
        }
    }

    /** The index of the first {@code value} in {@code [from, to)}, or {@code to}. */
    public int indexOf(int value, int from, int to) {
        int at = from;
        while (at < to && u8(at) != value) {
            at++;
        }
        return at;
    }

    /** UTF-8 text up to the first NUL or the end of these bytes. */
    public String string(long at) {
        require(at, 0);
        return string((int) at, length() - (int) at);
    }

    /** UTF-8 text up to the first NUL, and of {@code maxLength} bytes at most. Past 1 MiB it is cut, and says so. */
    public String string(int at, int maxLength) {
        require(at, maxLength);
        int length = indexOf(0, at, at + Math.min(maxLength, LONGEST_STRING + 1)) - at;
        String text = new String(toArray(at, Math.min(length, LONGEST_STRING)), UTF_8);
        return length > LONGEST_STRING ? text.concat("[cut at 1 MiB]") : text;
    }

    /** Where {@code pattern} next occurs, or -1. */
    public int find(byte[] pattern, int from) {
        for (int at = from; at <= length() - pattern.length; at++) {
            int same = 0;
            while (same < pattern.length && i8(at + same) == pattern[same]) {
                same++;
            }
            if (same == pattern.length) {
                return at;
            }
        }
        return -1;
    }

    public Cursor cursor(long at) {
        return new Cursor(this, at);
    }

    public void require(long at, long count) {
        if (!contains(at, count)) {
            throw pastEnd(at, count);
        }
    }

    public DamagedInputException damaged(long at, String cause) {
        return new DamagedInputException(origin, base + at, cause);
    }

    private DamagedInputException pastEnd(long at, long count) {
        return damaged(
                at,
                Long.toUnsignedString(count) + " bytes are needed here, but the data ends at 0x"
                        + Long.toHexString(base + length()));
    }
}
