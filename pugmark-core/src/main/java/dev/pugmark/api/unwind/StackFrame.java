package dev.pugmark.api.unwind;

/** One frame of a {@link CallStack}. */
public final class StackFrame {
    /** How a frame was found. More methods may be added. */
    public enum Method {
        /** The innermost frame: the instruction pointer that was given. */
        SAMPLE,
        /** From an {@code .sframe} section. */
        SFRAME,
        /** From {@code .eh_frame}, {@code .debug_frame}, {@code .ARM.exidx} or Go's table. */
        CFI,
        /** By the frame pointer, on x86 and Arm. */
        FRAME_POINTER,
        /** By the back chain, on s390x and ppc64. */
        BACK_CHAIN,
        /** Worked out from the instructions of the function that it called. */
        CODE,
        /** From the registers that the kernel saved for a signal handler. */
        SIGNAL,
        /** The caller that fits, where a Go program has changed stacks and the copy does not show it. */
        INFERRED
    }

    private final long address;
    private final boolean isReturnAddress;
    private final Method method;

    StackFrame(long address, boolean isReturnAddress, Method method) {
        this.address = address;
        this.isReturnAddress = isReturnAddress;
        this.method = method;
    }

    /** {@return the address in the process, without any pointer authentication code} */
    public long address() {
        return address;
    }

    /** {@return whether the address follows a call} If so, look up names and lines for the address minus one. */
    public boolean isReturnAddress() {
        return isReturnAddress;
    }

    /** {@return how the frame was found} */
    public Method method() {
        return method;
    }

    @Override
    public String toString() {
        return "0x" + Long.toHexString(address) + " (" + method + ")";
    }
}
