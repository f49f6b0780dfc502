package dev.pugmark.unwind;

/** The extent of a binary's functions, in link-time addresses. */
public interface Functions {
    /** The first address of the function that holds this address, or -1 if unknown. */
    long startOf(long linkAddress);

    /** The address after the function that holds this address, or -1 if unknown. */
    long endOf(long linkAddress);
}
