package dev.pugmark.unwind;

import java.util.Arrays;

/** The frames of one walk, innermost first. Reusable. */
public final class UnwoundStack {
    private static final UnwindMethod[] METHODS = UnwindMethod.values();
    private static final int INTERRUPTED = 0x40;

    private long[] addresses = new long[128];
    private byte[] kinds = new byte[128];
    private int size;

    public int size() {
        return size;
    }

    public long address(int index) {
        return addresses[index];
    }

    /**
     * Whether the address follows a call, so that the address before it names the frame. False for the innermost frame,
     * for one that a signal interrupted, and for the trampoline that a signal handler returns to.
     */
    public boolean isReturnAddress(int index) {
        return (kinds[index] & INTERRUPTED) == 0;
    }

    public UnwindMethod method(int index) {
        return METHODS[kinds[index] & ~INTERRUPTED];
    }

    void truncate(int newSize) {
        size = newSize;
    }

    void add(long address, boolean isReturnAddress, UnwindMethod method) {
        if (size == addresses.length) {
            addresses = Arrays.copyOf(addresses, size * 2);
            kinds = Arrays.copyOf(kinds, size * 2);
        }
        addresses[size] = address;
        kinds[size++] = (byte) (isReturnAddress ? method.ordinal() : method.ordinal() | INTERRUPTED);
    }
}
