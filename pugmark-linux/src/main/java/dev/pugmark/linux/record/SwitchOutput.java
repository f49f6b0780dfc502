package dev.pugmark.linux.record;

import dev.pugmark.PugmarkException;
import java.util.Map;

/**
 * When a recording moves on to a new file: the value of {@code --switch-output}. SIGUSR2 always does it.
 *
 * @param bytes the size that ends a file, or 0
 * @param millis the age that ends a file, or 0
 */
public record SwitchOutput(long bytes, long millis) {
    private static final Map<Character, Long> SIZES = Map.of('B', 1L, 'K', 1L << 10, 'M', 1L << 20, 'G', 1L << 30);
    private static final Map<Character, Long> TIMES =
            Map.of('s', 1000L, 'm', 60_000L, 'h', 3_600_000L, 'd', 86_400_000L);

    public static SwitchOutput parse(String text) {
        if (text.equals("signal")) {
            return new SwitchOutput(0, 0);
        }
        if (!text.matches("[1-9]\\d{0,8}[BKMGsmhd]")) {
            throw new PugmarkException("--switch-output=" + text
                    + " is not understood; use signal, a size such as 100M, or a time such as 30s");
        }
        long number = Long.parseLong(text.substring(0, text.length() - 1));
        char unit = text.charAt(text.length() - 1);
        return new SwitchOutput(number * SIZES.getOrDefault(unit, 0L), number * TIMES.getOrDefault(unit, 0L));
    }

    boolean isDue(long size, long ageNanos) {
        return (bytes > 0 && size >= bytes) || (millis > 0 && ageNanos / 1_000_000 >= millis);
    }
}
