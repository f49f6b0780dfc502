package dev.pugmark.unwind;

import org.jspecify.annotations.Nullable;

/** One executable mapping. */
public interface CodeRegion {
    /** Null where the binary is missing, and for generated code. */
    @Nullable
    UnwindTables tables();

    /** The address that the binary's own tables use for an address of the process. */
    long linkAddress(long address);

    /** Whether this is code made at run time, which is walked by frame pointer. */
    boolean isGenerated();
}
