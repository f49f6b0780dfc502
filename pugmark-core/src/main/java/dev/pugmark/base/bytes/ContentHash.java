package dev.pugmark.base.bytes;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.zip.CRC32;
import java.util.zip.CRC32C;
import java.util.zip.Checksum;

/** 64 bits that tell contents apart, at the speed of memory. Stored files hold it, so it must never change. */
public final class ContentHash implements Checksum {
    private static final long STEP = 1 << 22;

    private final CRC32 upper = new CRC32();
    private final CRC32C lower = new CRC32C();

    public ContentHash add(MappedFile file, long start, long length) {
        for (long at = 0; at < length; at += STEP) {
            long count = Math.min(STEP, length - at);
            file.slice(start + at, count, ByteOrder.LITTLE_ENDIAN).addTo(this);
            file.release(start + at, count);
        }
        return this;
    }

    public ContentHash add(long number) {
        update(ByteBuffer.allocate(Long.BYTES).putLong(number).array());
        return this;
    }

    @Override
    public void update(int value) {
        upper.update(value);
        lower.update(value);
    }

    @Override
    public void update(byte[] bytes, int offset, int length) {
        upper.update(bytes, offset, length);
        lower.update(bytes, offset, length);
    }

    @Override
    public long getValue() {
        return upper.getValue() << 32 | lower.getValue();
    }

    @Override
    public void reset() {
        upper.reset();
        lower.reset();
    }
}
