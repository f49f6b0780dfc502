package dev.pugmark.trace.calls;

import dev.pugmark.machine.image.Location;
import org.jspecify.annotations.Nullable;

/** One call; reused for the next one at its depth. */
public final class CallFrame {
    /** Where the function was first seen running. */
    public Location function;
    /** The call, or the interrupted instruction, in the frame before. */
    public Location site;

    public long siteAddress;
    public long returnAddress;
    /** Of the thread, when the frame began. */
    public long instructionsBefore;

    public long startTime;
    /** For the observer. */
    public @Nullable Object label;

    long entry;
    boolean isFar;

    CallFrame(Location function) {
        this.function = function;
        this.site = function;
    }
}
