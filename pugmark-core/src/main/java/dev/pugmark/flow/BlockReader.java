package dev.pugmark.flow;

import org.jspecify.annotations.Nullable;

/** One instruction set in one mode. Implementations are constants, and safe for use by many threads. */
public interface BlockReader {
    /** Null if no valid instruction is at the address, which is inside {@code code}. */
    @Nullable
    Block read(Code code, long address);

    /** The width of its addresses. */
    int bits();
}
