package dev.pugmark.stack.unwind;

import java.nio.ByteBuffer;

/** The memory of a running process, as it is now: later than its sample. */
@FunctionalInterface
public interface LaterMemory {
    /** Reads as much as it can, which may be nothing. */
    void read(long address, ByteBuffer into);
}
