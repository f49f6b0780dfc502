package dev.pugmark.linux.host;

import java.nio.ByteBuffer;

/**
 * The scheduler's sums for a thread. They are exact only while it is off a CPU.
 *
 * @param ran nanoseconds on a CPU
 * @param waited nanoseconds waiting for one
 * @param turns how often it has got one
 */
public record CpuTime(long ran, long waited, long turns) {
    /** From the text of {@code schedstat}, up to the buffer's position. */
    public static CpuTime parse(ByteBuffer text) {
        long[] numbers = new long[3];
        for (int at = 0, number = 0; at < text.position() && number < numbers.length; at++) {
            int digit = Character.digit(text.get(at), 10);
            if (digit < 0) {
                number++;
            } else {
                numbers[number] = 10 * numbers[number] + digit;
            }
        }
        return new CpuTime(numbers[0], numbers[1], numbers[2]);
    }
}
