package dev.pugmark.trace.etm;

import dev.pugmark.trace.flow.TraceBytes;

/** An unbroken stretch of what one trace unit wrote. Safe for use by many threads. */
public interface StreamBytes {
    long size();

    /** Fills the first {@code count} bytes of {@code target}. */
    void copyTo(long from, byte[] target, int count);

    static StreamBytes of(TraceBytes bytes) {
        return new StreamBytes() {
            @Override
            public long size() {
                return bytes.size();
            }

            @Override
            public void copyTo(long from, byte[] target, int count) {
                bytes.copyTo(from, target, count);
            }
        };
    }
}
