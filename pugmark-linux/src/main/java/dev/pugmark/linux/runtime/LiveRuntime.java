package dev.pugmark.linux.runtime;

import dev.pugmark.stack.unwind.ManagedRuntime;

/** The runtime of one process, for as long as it is recorded. */
public interface LiveRuntime extends ManagedRuntime, AutoCloseable {
    /** Reads what it will need, ahead of the first sample. Call it only for a process that is well under way. */
    void prepare();

    /** The next sample was taken between these two values of {@link System#nanoTime}. */
    void beginSample(long notBefore, long notAfter);

    @Override
    void close();
}
