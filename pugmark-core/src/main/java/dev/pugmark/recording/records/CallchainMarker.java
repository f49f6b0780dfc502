package dev.pugmark.recording.records;

/** Entries of a call chain that are not addresses: they say whose addresses follow. */
public final class CallchainMarker {
    public static final long HYPERVISOR = -32;
    public static final long KERNEL = -128;
    public static final long USER = -512;
    /** Followed by a cookie; the user's part comes in a later record. */
    public static final long USER_DEFERRED = -640;

    public static final long GUEST_KERNEL = -2176;
    public static final long GUEST_USER = -2560;
    private static final long LOWEST = -4095;

    private CallchainMarker() {}

    public static boolean is(long entry) {
        return entry < 0 && entry >= LOWEST;
    }

    /** The {@link Misc} mode that a marker begins; {@code current} for one that says nothing of it. */
    public static int mode(long marker, int current) {
        if (marker == KERNEL) {
            return Misc.KERNEL;
        } else if (marker == USER || marker == USER_DEFERRED) {
            return Misc.USER;
        } else if (marker == GUEST_KERNEL) {
            return Misc.GUEST_KERNEL;
        } else if (marker == GUEST_USER) {
            return Misc.GUEST_USER;
        }
        return marker == HYPERVISOR ? Misc.HYPERVISOR : current;
    }
}
