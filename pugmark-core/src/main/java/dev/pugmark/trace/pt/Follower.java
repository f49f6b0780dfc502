package dev.pugmark.trace.pt;

import dev.pugmark.trace.flow.X86Blocks;

/** What the packets say of the flow, once their addresses are expanded and each FUP is tied to its purpose. The defaults suit one that reads no code. */
interface Follower {
    /** Each batch can be written by another thread. */
    default void beginBatch() {}

    /** A branch was taken or not for each of the lowest {@code count} bits. Returns how many are not used yet. */
    int branches(long bits, int count);

    /** A TIP: the next indirect branch went to an address. */
    void jump(long target);

    /** A TIP.PGE, or the FUP after an overflow. */
    void enable(long address);

    /** A TIP.PGD on its own; {@code target} is 0 if it has none. */
    void disable(long target);

    /** A FUP with a TIP, or with a TIP.PGD if {@code disables}. */
    void interrupt(long from, long to, boolean disables);

    /** A FUP that says only how far execution has come. */
    void arrive(long address, Packet reason);

    /** The FUP of a PSB+, which is the first of its chunk or not. */
    void synchronize(long address, boolean isFirst);

    /** A PTW without a FUP. Returns the address of the instruction that wrote it, or 0. */
    default long findWrite() {
        return 0;
    }

    /** A PIP. Outside a PSB+ it tells that the page tables were switched. */
    default void pageTables(boolean wereSwitched) {}

    /** The width of the code from the next address on. */
    default void setMode(X86Blocks mode) {}

    /** Packets are missing, or tracing is off: nothing is known until the next address. */
    void forget();

    /** Whether instructions are being followed. */
    default boolean isRunning() {
        return false;
    }

    /** Whether the bits that {@link #branches} left can be used only after a TIP, which the CPU has deferred. */
    default boolean awaitsTip() {
        return false;
    }
}
