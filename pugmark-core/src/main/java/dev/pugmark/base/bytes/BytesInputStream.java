package dev.pugmark.base.bytes;

import java.io.InputStream;

/** Hands {@link Bytes} to a library that wants a stream. */
public final class BytesInputStream extends InputStream {
    private final Bytes bytes;
    private int at;

    public BytesInputStream(Bytes bytes) {
        this.bytes = bytes;
    }

    @Override
    public int available() {
        return bytes.length() - at;
    }

    @Override
    public int read() {
        return available() == 0 ? -1 : bytes.u8(at++);
    }

    @Override
    public int read(byte[] target, int offset, int length) {
        int count = Math.min(length, available());
        bytes.copyTo(at, target, offset, count);
        at += count;
        return count == 0 && length > 0 ? -1 : count;
    }
}
