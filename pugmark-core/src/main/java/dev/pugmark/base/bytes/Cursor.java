package dev.pugmark.base.bytes;

/** Reads {@link Bytes} in sequence. */
public final class Cursor {
    private final Bytes bytes;
    private int at;

    Cursor(Bytes bytes, long at) {
        bytes.require(at, 0);
        this.bytes = bytes;
        this.at = (int) at;
    }

    public Bytes bytes() {
        return bytes;
    }

    public int position() {
        return at;
    }

    public int remaining() {
        return bytes.length() - at;
    }

    public void seek(long position) {
        bytes.require(position, 0);
        at = (int) position;
    }

    public void skip(long count) {
        bytes.require(at, count);
        at += (int) count;
    }

    public byte i8() {
        return bytes.i8(advance(1));
    }

    public int u8() {
        return bytes.u8(advance(1));
    }

    public short i16() {
        return bytes.i16(advance(2));
    }

    public int u16() {
        return bytes.u16(advance(2));
    }

    public int i32() {
        return bytes.i32(advance(4));
    }

    public long u32() {
        return bytes.u32(advance(4));
    }

    public long i64() {
        return bytes.i64(advance(8));
    }

    public long unsigned(int size) {
        return bytes.unsigned(advance(size), size);
    }

    /** Bits past the 64th are dropped. */
    public long uleb() {
        long value = 0;
        for (int shift = 0; ; shift = Math.min(shift + 7, 64)) {
            int next = i8();
            value |= shift < 64 ? (long) (next & 0x7f) << shift : 0;
            if (next >= 0) {
                return value;
            }
        }
    }

    public long sleb() {
        int start = at;
        long value = uleb();
        long unusedBits = 64 - 7L * (at - start);
        return unusedBits > 0 ? value << unusedBits >> unusedBits : value;
    }

    /** A NUL-terminated string. */
    public String string() {
        int start = at;
        skipString();
        return bytes.string(start, at - start);
    }

    public void skipString() {
        skip(bytes.indexOf(0, at, bytes.length()) + 1L - at);
    }

    public Bytes slice(long count) {
        Bytes slice = bytes.slice(at, count);
        at += (int) count;
        return slice;
    }

    /** Checks a count read from the input against what is left, so that it can size an array. */
    public int checkedCount(long count, int minimumItemSize) {
        if (count < 0 || count > remaining() / minimumItemSize) {
            throw damaged("a count of " + Long.toUnsignedString(count) + " does not fit in the " + remaining()
                    + " bytes that follow");
        }
        return (int) count;
    }

    public DamagedInputException damaged(String cause) {
        return bytes.damaged(at, cause);
    }

    private int advance(int count) {
        int start = at;
        at += count;
        return start;
    }
}
