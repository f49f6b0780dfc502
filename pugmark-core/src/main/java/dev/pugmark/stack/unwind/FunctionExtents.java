package dev.pugmark.stack.unwind;

import org.jspecify.annotations.Nullable;

/** The extent of a binary's functions, in link-time addresses. */
public interface FunctionExtents {
    /** The first address of the function that holds this address, or -1 if unknown. */
    long startOf(long linkAddress);

    /** The address after the function that holds this address, or -1 if unknown. */
    long endOf(long linkAddress);

    /** The name of the function that holds this address, or null. */
    default @Nullable String nameAt(long linkAddress) {
        return null;
    }
}
