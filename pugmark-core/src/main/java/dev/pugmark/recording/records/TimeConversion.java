package dev.pugmark.recording.records;

import dev.pugmark.base.bytes.Bytes;

/** A TIME_CONV record: how the processor's counter maps to the recording's clock. */
public record TimeConversion(int shift, long multiplier, long zero, long cycles, long mask) {
    private static final int LONG_FORM_SIZE = 56;

    public static TimeConversion read(Bytes record) {
        boolean wraps = record.length() >= LONG_FORM_SIZE && record.u8(49) != 0;
        return new TimeConversion(
                (int) record.i64(8),
                record.i64(16),
                record.i64(24),
                wraps ? record.i64(32) : 0,
                wraps ? record.i64(40) : -1);
    }

    public long nanoseconds(long counter) {
        long ticks = cycles + ((counter - cycles) & mask);
        return zero + (ticks >>> shift) * multiplier + (((ticks & ((1L << shift) - 1)) * multiplier) >>> shift);
    }
}
