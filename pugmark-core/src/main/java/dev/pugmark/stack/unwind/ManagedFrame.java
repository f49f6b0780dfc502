package dev.pugmark.stack.unwind;

/** The frame that a {@link ManagedRuntime} stands on, with the stack around it. */
public interface ManagedFrame {
    long stackPointer();

    /** By the architecture's numbers; 0 if its value in this frame is not known. */
    long register(int register);

    /** Whether the stack copy has the word at an address. */
    boolean holds(long address);

    /** Whether an address could be on the stack, past the end of the copy. */
    boolean isPastCopy(long address);

    long word(long address);

    /** Whether a call in some binary returns to an address. */
    boolean isNativeReturn(long address);

    void moveTo(long address, long stackPointer, long framePointer);
}
