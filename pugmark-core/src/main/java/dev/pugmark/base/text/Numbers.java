package dev.pugmark.base.text;

/** Numbers as text, the same in every locale, and without the start-up cost of {@code String.format}. */
public final class Numbers {
    private Numbers() {}

    /** Nanoseconds for people, as in {@code 1.35 s} or {@code 12 ms}. */
    public static String duration(long nanos) {
        long hundredths = (nanos + 5_000_000) / 10_000_000;
        return nanos < 95_000_000
                ? (nanos + 500_000) / 1_000_000 + " ms"
                : hundredths / 100 + "." + padded(Long.toString(hundredths % 100), 2, '0') + " s";
    }

    /** As {@code 12.34%}; 0 if the whole is. */
    public static String percent(long part, long whole) {
        long hundredths = whole == 0 ? 0 : (long) Math.rint(10_000.0 * part / whole);
        return hundredths / 100 + "." + padded(Long.toString(Math.abs(hundredths % 100)), 2, '0') + "%";
    }

    /** As {@code 1 sample} or {@code 2 samples}. */
    public static String count(long count, String noun) {
        return count + " " + noun + (count == 1 ? "" : "s");
    }

    /** Nanoseconds as seconds with 6 or 9 decimals. */
    public static String seconds(long nanoseconds, boolean allDigits) {
        long fraction = Long.remainderUnsigned(nanoseconds, 1_000_000_000);
        return Long.divideUnsigned(nanoseconds, 1_000_000_000) + "."
                + padded(Long.toString(allDigits ? fraction : fraction / 1000), allDigits ? 9 : 6, '0');
    }

    /** As {@code 4K} or {@code 2M}; {@code N/A} for 0. */
    public static String pageSize(long bytes) {
        int unit = bytes <= 0 ? 0 : Math.min(4, Long.numberOfTrailingZeros(bytes) / 10);
        return bytes == 0 ? "N/A" : Long.toString(bytes >>> (10 * unit)) + "BKMGT".charAt(unit);
    }

    public static String padded(String text, int width, char fill) {
        return text.length() >= width ? text : String.valueOf(fill).repeat(width - text.length()) + text;
    }
}
