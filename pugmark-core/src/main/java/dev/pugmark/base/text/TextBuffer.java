package dev.pugmark.base.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.PugmarkException;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;

/** UTF-8 text that is built without making strings. It is the inner loop of every large output. */
public final class TextBuffer {
    private static final byte[] DIGITS = "0123456789abcdef".getBytes(UTF_8);

    private byte[] bytes = new byte[256];
    private int length;

    public int length() {
        return length;
    }

    public void clear() {
        length = 0;
    }

    public void truncate(int newLength) {
        length = Math.min(length, newLength);
    }

    public TextBuffer put(char ascii) {
        reserve(1);
        bytes[length++] = (byte) ascii;
        return this;
    }

    public TextBuffer put(byte[] text) {
        reserve(text.length);
        System.arraycopy(text, 0, bytes, length, text.length);
        length += text.length;
        return this;
    }

    public TextBuffer put(TextBuffer text) {
        reserve(text.length);
        System.arraycopy(text.bytes, 0, bytes, length, text.length);
        length += text.length;
        return this;
    }

    /** Text of our own. For anything from a recording use {@link #name}. */
    public TextBuffer put(String text) {
        return put(text.getBytes(UTF_8));
    }

    /** Untrusted text, with its control characters escaped. */
    public TextBuffer name(String text) {
        return put(Printable.of(text));
    }

    public TextBuffer repeat(char ascii, int count) {
        if (count > 0) {
            reserve(count);
            Arrays.fill(bytes, length, length + count, (byte) ascii);
            length += count;
        }
        return this;
    }

    /** Right-aligned in {@code width} with spaces. */
    public TextBuffer hex(long value, int width) {
        int digits = Math.max(1, (67 - Long.numberOfLeadingZeros(value)) / 4);
        repeat(' ', width - digits).reserve(digits);
        long rest = value;
        for (int at = length + digits - 1; at >= length; at--, rest >>>= 4) {
            bytes[at] = DIGITS[(int) rest & 15];
        }
        length += digits;
        return this;
    }

    /** A signed number, right-aligned in {@code width} with spaces. */
    public TextBuffer decimal(long value, int width) {
        return value < 0 ? put(Numbers.padded(Long.toString(value), width, ' ')) : unsigned(value, width, ' ');
    }

    public TextBuffer unsigned(long value, int width, char fill) {
        if (value < 0) {
            return put(Numbers.padded(Long.toUnsignedString(value), width, fill));
        }
        int digits = 1;
        for (long limit = 10; digits < 19 && value >= limit; limit *= 10) {
            digits++;
        }
        repeat(fill, width - digits).reserve(digits);
        long rest = value;
        for (int at = length + digits - 1; at >= length; at--) {
            // The quick compiler makes a slow call for a division of longs.
            long tenth = rest >>> 32 == 0 ? (rest * 0xcccccccdL) >>> 35 : rest / 10;
            bytes[at] = (byte) ('0' + (rest - tenth * 10));
            rest = tenth;
        }
        length += digits;
        return this;
    }

    /** For binary formats: seven bits a byte, the lowest first. */
    public TextBuffer varint(long value) {
        reserve(10);
        long rest = value;
        for (; (rest & ~0x7fL) != 0; rest >>>= 7) {
            bytes[length++] = (byte) (rest | 0x80);
        }
        bytes[length++] = (byte) rest;
        return this;
    }

    public byte[] toBytes(int from) {
        return Arrays.copyOfRange(bytes, from, length);
    }

    public byte[] toBytes() {
        return Arrays.copyOf(bytes, length);
    }

    /** Writes the text out and empties the buffer. */
    public void flushTo(OutputStream out) {
        try {
            out.write(bytes, 0, length);
            length = 0;
        } catch (IOException e) {
            throw new PugmarkException("cannot write the result: " + e.getMessage(), e);
        }
    }

    /** Flushes once enough has gathered to be worth a system call. */
    public void flushIfLarge(OutputStream out) {
        if (length >= 1 << 16) {
            flushTo(out);
        }
    }

    @Override
    public String toString() {
        return new String(bytes, 0, length, UTF_8);
    }

    private void reserve(int count) {
        if (count > bytes.length - length) {
            bytes = Arrays.copyOf(bytes, Math.max(length + count, bytes.length * 2));
        }
    }
}
