package dev.pugmark.stack.code;

/**
 * What is known of a value, packed in a {@code long}: a constant, a register's value at entry plus a constant, or what
 * memory held at entry at such an address.
 */
final class Values {
    static final long UNKNOWN = 0;
    private static final int CONSTANT = 1;
    private static final int FIRST_REGISTER = 2;

    private static final int LOADED = 0x80;

    private Values() {}

    static long loadedFrom(long address) {
        return isInRegister(address) ? address | LOADED : UNKNOWN;
    }

    static boolean isLoaded(long value) {
        return (value & LOADED) != 0;
    }

    /** Whether it is some register's value at entry plus a constant. */
    static boolean isInRegister(long value) {
        return !isLoaded(value) && register(value) >= 0;
    }

    /** The register that the value, or its address, is based on; negative if none. */
    static int register(long value) {
        return (int) (value & (LOADED - 1)) - FIRST_REGISTER;
    }

    static long constant(long number) {
        return number == (int) number ? number << 8 | CONSTANT : UNKNOWN;
    }

    static long atEntry(int register) {
        return FIRST_REGISTER + (long) register;
    }

    static boolean isConstant(long value) {
        return (value & 0xff) == CONSTANT;
    }

    static boolean isBasedOn(long value, int register) {
        return (value & 0xff) == atEntry(register);
    }

    static long offset(long value) {
        return value >> 8;
    }

    static long plus(long value, long number) {
        return value == UNKNOWN || (isLoaded(value) && number != 0) ? UNKNOWN : value + (number << 8);
    }

    static long sum(long left, long right) {
        return isConstant(right) ? plus(left, offset(right)) : UNKNOWN;
    }

    static long difference(long left, long right) {
        return isConstant(right) ? plus(left, -offset(right)) : UNKNOWN;
    }
}
