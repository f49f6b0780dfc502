package dev.pugmark.binary.arch;

import dev.pugmark.base.bytes.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * Where one of the caller's values is: a base plus an offset, optionally loaded from memory, plus an addend.
 *
 * @param base a register, as {@link Architecture#register} numbers it, or {@link #CFA}
 * @param expression the DWARF expression of the two computed kinds; empty for the rest
 */
public record RegisterRule(Kind kind, int base, long offset, int addend, Bytes expression) {
    /** The canonical frame address, as a base. */
    public static final int CFA = -1;

    public static final RegisterRule UNCHANGED = new RegisterRule(Kind.UNCHANGED, CFA, 0, 0, Bytes.EMPTY);
    public static final RegisterRule UNDEFINED = new RegisterRule(Kind.UNDEFINED, CFA, 0, 0, Bytes.EMPTY);
    public static final RegisterRule UNKNOWN = new RegisterRule(Kind.UNKNOWN, CFA, 0, 0, Bytes.EMPTY);

    /** The slots that nearly all rules name. */
    private static final RegisterRule[] BELOW_CFA = new RegisterRule[32];

    static {
        for (int i = 0; i < BELOW_CFA.length; i++) {
            BELOW_CFA[i] = new RegisterRule(Kind.SAVED, CFA, -8L * i, 0, Bytes.EMPTY);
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

    public static RegisterRule value(int base, long offset) {
        return new RegisterRule(Kind.VALUE, base, offset, 0, Bytes.EMPTY);
    }

    public static RegisterRule saved(int base, long offset) {
        if (base == CFA && (-offset & ~0xf8) == 0) {
            return BELOW_CFA[(int) -offset >> 3];
        }
        return new RegisterRule(Kind.SAVED, base, offset, 0, Bytes.EMPTY);
    }

    public static RegisterRule computed(Bytes expression, boolean isAddress) {
        return new RegisterRule(isAddress ? Kind.COMPUTED_SAVED : Kind.COMPUTED_VALUE, CFA, 0, 0, expression);
    }

    public RegisterRule plus(int newAddend) {
        return new RegisterRule(kind, base, offset, newAddend, expression);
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
        return other instanceof RegisterRule that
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
