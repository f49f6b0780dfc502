package dev.pugmark.stack.code;

/** Registers and memory as an instruction sees them. Addresses and contents are {@link Values}. */
interface Registers {
    long get(int register);

    void set(int register, long value);

    default void forget(int register) {
        set(register, Values.UNKNOWN);
    }

    void store(long address, long value);

    long load(long address);

    /** The back chain, if the function has stored one; it stays at the stack pointer wherever that moves. */
    default long backChain() {
        return Values.UNKNOWN;
    }
}
