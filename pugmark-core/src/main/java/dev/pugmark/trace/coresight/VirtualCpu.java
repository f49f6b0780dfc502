package dev.pugmark.trace.coresight;

import dev.pugmark.trace.coresight.GuestTracker.World;
import dev.pugmark.trace.etm.Transitions;
import org.jspecify.annotations.Nullable;

/** What is known of a thread that runs a guest: where the guest, and where the thread's own program, will go on. */
final class VirtualCpu {
    private static final long NOWHERE = -1;
    private static final int INSTRUCTION = 4;

    /** A time at EL0, with those that go on from it after interrupts. What ends it can still tell whose it was. */
    static final class Stay {
        World world;

        Stay(World world) {
            this.world = world;
        }
    }

    private boolean isGuestKnown;
    /** Where the guest was stopped at EL0; nowhere if it was in its kernel. */
    private long guestReturn = NOWHERE;

    private boolean guestTrapped;
    private long hostReturn = NOWHERE;
    private boolean hostCalled;
    private @Nullable Stay undecided;
    private long undecidedReturn = NOWHERE;

    /** EL0 is entered at an address, or -1, from a level, or -1 if that is not traced. */
    Stay enter(int from, long address, boolean isForeignToHost) {
        // The host steps over an instruction that it has emulated, and back over a system call that it restarts.
        boolean fitsGuest = guestReturn != NOWHERE
                && Long.compareUnsigned(address - guestReturn, guestTrapped ? INSTRUCTION : 0) <= 0;
        boolean fitsHost =
                hostReturn != NOWHERE && (address == hostReturn || (hostCalled && address == hostReturn - INSTRUCTION));
        if (from == 1) {
            return new Stay(World.GUEST);
        } else if (undecided != null && address == undecidedReturn && !fitsHost && !fitsGuest) {
            Stay resumed = undecided;
            undecided = null;
            return resumed;
        } else if (from == 2 && isGuestKnown && !fitsGuest) {
            return new Stay(World.HOST);
        } else if (fitsGuest != fitsHost) {
            return new Stay(fitsGuest ? World.GUEST : World.HOST);
        }
        return new Stay(isForeignToHost && !fitsHost ? World.GUEST : World.UNKNOWN);
    }

    /** EL0 is left for a level, or -1, by an exception if one was traced. */
    void leave(Stay stay, int to, Transitions trace) {
        boolean hasException = trace.hasException();
        if (to == 1) {
            stay.world = World.GUEST;
        } else if (to == 2 && hasException && trace.isCall()) {
            // A guest's system calls go to its own kernel.
            stay.world = World.HOST;
        }
        long resumesAt = hasException ? trace.returnAddress() : NOWHERE;
        switch (stay.world) {
            case HOST -> {
                hostReturn = resumesAt;
                hostCalled = trace.isCall();
            }
            case GUEST -> {
                guestReturn = to == 1 ? NOWHERE : resumesAt;
                isGuestKnown = to == 2 && hasException;
                guestTrapped = !trace.isInterrupt();
            }
            case UNKNOWN -> {
                forget();
                undecided = hasException ? stay : null;
                undecidedReturn = resumesAt;
            }
        }
    }

    void leaveGuestKernel(int to) {
        isGuestKnown = to == 2;
        guestReturn = NOWHERE;
        undecided = null;
    }

    void forget() {
        isGuestKnown = false;
        guestReturn = NOWHERE;
        hostReturn = NOWHERE;
        undecided = null;
    }
}
