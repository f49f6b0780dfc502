package dev.pugmark.binary.elf;

import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** The identity that a linker gave a binary, as lower-case hex. */
public record BuildId(String hex) {
    public static final int MOST_BYTES_RECORDED = 20;

    private static final int PERF_FIELD_DIGITS = 2 * MOST_BYTES_RECORDED;

    public static BuildId of(byte[] bytes) {
        return new BuildId(HexFormat.of().formatHex(bytes));
    }

    public byte[] bytes() {
        return HexFormat.of().parseHex(hex);
    }

    /** Equality that allows for perf's 20-byte field, which pads a shorter id with zeros and cuts a longer one. */
    public boolean matches(BuildId other) {
        return padded().equals(other.padded());
    }

    /** As much of it as a recording holds. */
    public BuildId recorded() {
        return hex.length() <= PERF_FIELD_DIGITS ? this : new BuildId(hex.substring(0, PERF_FIELD_DIGITS));
    }

    /** The same for all ids that match. */
    public String padded() {
        return (hex + "0".repeat(PERF_FIELD_DIGITS)).substring(0, PERF_FIELD_DIGITS);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof BuildId id && hex.equals(id.hex);
    }

    @Override
    public int hashCode() {
        return hex.hashCode();
    }

    @Override
    public String toString() {
        return hex;
    }
}
