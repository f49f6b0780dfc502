package dev.pugmark.stack.frame;

import dev.pugmark.machine.image.Location;
import dev.pugmark.stack.unwind.StackEnd;
import dev.pugmark.stack.unwind.UnwindMethod;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The frames of one sample, innermost first; reused from sample to sample. */
public final class Stack {
    private static final UnwindMethod[] METHODS = UnwindMethod.values();

    private long[] addresses = new long[64];
    private Location[] locations = new Location[64];
    /** Ordinals, which are much quicker to store than references. */
    private byte[] methods = new byte[64];

    private boolean[] beforeAddress = new boolean[64];
    private int size;
    private @Nullable StackEnd end;

    public int size() {
        return size;
    }

    /** The instruction pointer, or a return address. */
    public long address(int index) {
        return addresses[index];
    }

    public Location location(int index) {
        return locations[index];
    }

    /** Whether the location is the byte before the address: the call that a return address follows. */
    public boolean isCall(int index) {
        return beforeAddress[index];
    }

    public UnwindMethod method(int index) {
        return METHODS[methods[index]];
    }

    /** Null where it cannot be known: the kernel does not say why its own walk stopped. */
    public @Nullable StackEnd end() {
        return end;
    }

    public void clear() {
        size = 0;
        end = null;
    }

    public void truncate(int newSize) {
        size = newSize;
    }

    /** Moves the frame that was added last in front of the one at {@code index}. */
    public void moveLastTo(int index) {
        add(addresses[size - 1], locations[size - 1], beforeAddress[size - 1], method(size - 1));
        size--;
        rotate(addresses, index);
        rotate(locations, index);
        rotate(methods, index);
        rotate(beforeAddress, index);
    }

    /** The last frame has a spare copy just past the end. */
    private void rotate(Object column, int index) {
        System.arraycopy(column, index, column, index + 1, size - 1 - index);
        System.arraycopy(column, size, column, index, 1);
    }

    public void end(@Nullable StackEnd reason) {
        end = reason;
    }

    @SuppressWarnings("EnumOrdinal") // Never stored beyond this object.
    public void add(long address, Location location, boolean isCall, UnwindMethod method) {
        if (size == addresses.length) {
            addresses = Arrays.copyOf(addresses, size * 2);
            locations = Arrays.copyOf(locations, size * 2);
            methods = Arrays.copyOf(methods, size * 2);
            beforeAddress = Arrays.copyOf(beforeAddress, size * 2);
        }
        addresses[size] = address;
        locations[size] = location;
        methods[size] = (byte) method.ordinal();
        beforeAddress[size++] = isCall;
    }
}
