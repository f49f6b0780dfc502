package dev.pugmark.stack.code;

/** What is known of a value, packed in a {@code long}: a constant, or a register's value at entry plus a constant. */
final class Values {
    static final long UNKNOWN = 0;
    private static final int CONSTANT = 1;
    private static final int FIRST_REGISTER = 2;

    private Values() {}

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
        return value == UNKNOWN ? UNKNOWN : value + (number << 8);
    }

    static long sum(long left, long right) {
        return isConstant(right) ? plus(left, offset(right)) : UNKNOWN;
    }

    static long difference(long left, long right) {
        return isConstant(right) ? plus(left, -offset(right)) : UNKNOWN;
    }
}
