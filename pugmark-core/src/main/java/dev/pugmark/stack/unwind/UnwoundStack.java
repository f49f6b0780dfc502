package dev.pugmark.stack.unwind;

import java.util.Arrays;
import java.util.List;

/** The frames of one walk, innermost first. Reusable. */
public final class UnwoundStack {

    private long[] addresses = new long[128];
    private boolean[] returns = new boolean[128];
    private UnwindMethod[] methods = new UnwindMethod[128];
    private int[] managed = new int[128];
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
        return returns[index];
    }

    public UnwindMethod method(int index) {
        return methods[index];
    }

    /** The number under which a managed runtime has described the frame; 0 if none has. */
    public int managedFrame(int index) {
        return managed[index];
    }

    public void describeLast(int managedFrame) {
        managed[size - 1] = managedFrame;
    }

    /** Takes the further frames of a walk that starts as this one does. False if it does not. */
    boolean extendTo(UnwoundStack longer, UnwindMethod method) {
        if (longer.size < size || !Arrays.equals(addresses, 0, size, longer.addresses, 0, size)) {
            return false;
        }
        describeLast(longer.managed[size - 1]);
        while (size < longer.size) {
            add(longer.addresses[size], longer.returns[size], method);
            describeLast(longer.managed[size - 1]);
        }
        return true;
    }

    public void clear() {
        size = 0;
    }

    void truncate(int newSize) {
        size = newSize;
    }

    void insert(int index, long returnAddress, UnwindMethod method) {
        add(returnAddress, true, method); // For the room.
        for (Object column : List.of(addresses, returns, methods, managed)) {
            System.arraycopy(column, index, column, index + 1, size - 1 - index);
        }
        addresses[index] = returnAddress;
        returns[index] = true;
        methods[index] = method;
        managed[index] = 0;
    }

    /** Puts one frame in place of the innermost {@code count}, which may be none. */
    void replaceInnermost(int count, long address, boolean isReturnAddress, UnwindMethod method) {
        int kept = size - count;
        add(address, isReturnAddress, method); // For the room.
        System.arraycopy(addresses, count, addresses, 1, kept);
        System.arraycopy(returns, count, returns, 1, kept);
        System.arraycopy(methods, count, methods, 1, kept);
        System.arraycopy(managed, count, managed, 1, kept);
        size = 0;
        add(address, isReturnAddress, method);
        size += kept;
    }

    public void add(long address, boolean isReturnAddress, UnwindMethod method) {
        if (size == addresses.length) {
            addresses = Arrays.copyOf(addresses, size * 2);
            returns = Arrays.copyOf(returns, size * 2);
            methods = Arrays.copyOf(methods, size * 2);
            managed = Arrays.copyOf(managed, size * 2);
        }
        managed[size] = 0;
        addresses[size] = address;
        returns[size] = isReturnAddress;
        methods[size++] = method;
    }
}
