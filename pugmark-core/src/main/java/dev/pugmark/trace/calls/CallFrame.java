package dev.pugmark.trace.calls;

import dev.pugmark.machine.image.Location;
import dev.pugmark.trace.flow.Block;
import org.jspecify.annotations.Nullable;

/** One call; reused for the next one at its depth. */
public final class CallFrame {
    /** Where the function was first seen running. */
    public Location function;
    /** The call, or the interrupted instruction, in the frame before. */
    public Location site;

    public long siteAddress;
    public long returnAddress;
    /** The thunk through which it was reached. */
    public @Nullable Location via;
    /** Of the stack, when the frame began. */
    public long instructionsBefore;

    public long startTime;
    public long cyclesBefore;
    /** For the observer. */
    public @Nullable Object label;

    Place place;
    /** Whether it began with a system call, an interrupt or a signal. */
    boolean isFar;
    /** Whether its return is the kernel's switch to another task. */
    boolean switchesTasks;

    /** While it runs a thunk: where that began, and the block that went there. */
    @Nullable
    Place thunk;

    @Nullable
    Block beforeThunk;
    /** Whether its next return is the jump of a retpoline. */
    boolean isInRetpoline;
    /** Whether it has loaded the stack pointer since its last call. */
    boolean hasLoadedStack;

    CallFrame(Place place) {
        this.place = place;
        function = place.location;
        site = function;
    }

    /** Says who called it. */
    CallFrame from(Location newSite, long newSiteAddress, long newReturnAddress, boolean far) {
        site = newSite;
        siteAddress = newSiteAddress;
        returnAddress = newReturnAddress;
        isFar = far;
        return this;
    }

    CallFrame from(CallFrame other) {
        return from(other.site, other.siteAddress, other.returnAddress, other.isFar);
    }

    /** While the function runs a thunk, the block that ends in its branch there; else null. */
    public @Nullable Block beforeThunk() {
        return beforeThunk;
    }

    boolean hasCalledThunk() {
        return beforeThunk != null && beforeThunk.isNearCall();
    }

    void leaveThunk() {
        thunk = null;
        beforeThunk = null;
    }
}
