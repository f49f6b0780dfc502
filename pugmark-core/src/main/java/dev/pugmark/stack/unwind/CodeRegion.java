package dev.pugmark.stack.unwind;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Rule;
import org.jspecify.annotations.Nullable;

/** One executable mapping. */
public interface CodeRegion {
    /** Null where the binary is missing, and for generated code. */
    @Nullable
    UnwindTables tables();

    /** The address that the binary's own tables use for an address of the process. */
    long linkAddress(long address);

    /** Whether this is code made at run time, which is walked by frame pointer unless it has a rule. */
    boolean isGenerated();

    /** For generated code, the call frame information of its runtime. */
    default @Nullable Rule generatedRule(long address, Architecture arch) {
        return null;
    }

    /** For generated code, the instructions from an address on; empty if they are not known. */
    default Bytes generatedCode(long address, boolean isReturn, Architecture arch) {
        return Bytes.EMPTY;
    }

    /** Whether what is known of the generated code may yet change. */
    default boolean isStillMade() {
        return false;
    }
}
