package dev.pugmark.arch;

import dev.pugmark.bytes.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * Where one of the caller's values is: a base plus an offset, optionally loaded from memory, plus an addend.
 *
 * @param base a register, as {@link Architecture#register} numbers it, or {@link #CFA}
 * @param expression the DWARF expression of the two computed kinds; empty for the rest
 */
public record Location(Kind kind, int base, long offset, int addend, Bytes expression) {
    /** The canonical frame address, as a base. */
    public static final int CFA = -1;

    public static final Location UNCHANGED = new Location(Kind.UNCHANGED, CFA, 0, 0, Bytes.EMPTY);
    public static final Location UNDEFINED = new Location(Kind.UNDEFINED, CFA, 0, 0, Bytes.EMPTY);
    public static final Location UNKNOWN = new Location(Kind.UNKNOWN, CFA, 0, 0, Bytes.EMPTY);

    /** The slots that nearly all rules name. */
    private static final Location[] BELOW_CFA = new Location[32];

    static {
        for (int i = 0; i < BELOW_CFA.length; i++) {
            BELOW_CFA[i] = new Location(Kind.SAVED, CFA, -8L * i, 0, Bytes.EMPTY);
        }
    }

    /** How the value is found. */
    public enum Kind {
        /** The register still holds it. */
        UNCHANGED,
        /** The caller has no such value. Said of the return address, it marks the outermost frame. */
        UNDEFINED,
        /** It is in a place that samples do not hold. */
        UNKNOWN,
        VALUE,
        SAVED,
        COMPUTED_VALUE,
        COMPUTED_SAVED
    }

    public static Location value(int base, long offset) {
        return new Location(Kind.VALUE, base, offset, 0, Bytes.EMPTY);
    }

    public static Location saved(int base, long offset) {
        if (base == CFA && (-offset & ~0xf8) == 0) {
            return BELOW_CFA[(int) -offset >> 3];
        }
        return new Location(Kind.SAVED, base, offset, 0, Bytes.EMPTY);
    }

    public static Location computed(Bytes expression, boolean isAddress) {
        return new Location(isAddress ? Kind.COMPUTED_SAVED : Kind.COMPUTED_VALUE, CFA, 0, 0, expression);
    }

    public Location plus(int newAddend) {
        return new Location(kind, base, offset, newAddend, expression);
    }

    public boolean isComputed() {
        return kind == Kind.COMPUTED_VALUE || kind == Kind.COMPUTED_SAVED;
    }

    /** For example {@code rsp+8} or {@code [cfa-16]}. */
    public String describe(Architecture arch) {
        String sum = (base == CFA ? "cfa" : arch.registerName(base)) + signed(offset);
        return switch (kind) {
            case UNCHANGED -> "same";
            case UNDEFINED -> "undefined";
            case UNKNOWN -> "unknown";
            case VALUE -> sum;
            case SAVED -> "[" + sum + "]" + signed(addend);
            case COMPUTED_VALUE -> "expression";
            case COMPUTED_SAVED -> "[expression]";
        };
    }

    private static String signed(long number) {
        return number == 0 ? "" : number > 0 ? "+" + number : Long.toString(number);
    }

    // Written out, because linking the generated methods costs a cold JVM tens of milliseconds.
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Location that
                && kind == that.kind
                && base == that.base
                && offset == that.offset
                && addend == that.addend
                && expression.base() == that.expression.base()
                && expression.length() == that.expression.length();
    }

    @Override
    public int hashCode() {
        return (int) offset * 31 + base;
    }
}
