package dev.pugmark.stack.unwind;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A runtime that walks and names the frames of its own code, as it stands for the sample that is being unwound. */
public interface ManagedRuntime {
    /** False if it only lends its memory, and generated code is walked as in any other process. */
    default boolean hasOwnCode() {
        return true;
    }

    /** Asked only of addresses in generated code. */
    boolean owns(long address);

    /**
     * Walks from the last frame of {@code out}, which is {@code frame}, for as long as the code is its own.
     *
     * @return why the stack ends; null if {@code frame} and the last of {@code out} are now a caller in other code
     */
    @Nullable
    StackEnd walk(ManagedFrame frame, UnwoundStack out);

    /**
     * The walk is stuck in native code. If the runtime noted where it had called out to that code, this moves
     * {@code frame} there, adds it to {@code out}, and returns true.
     */
    default boolean resume(ManagedFrame frame, UnwoundStack out) {
        return false;
    }

    /** Puts as much of the process's present memory into {@code target} as can be read. */
    default void readMemory(long address, ByteBuffer target) {}
}
