package dev.pugmark.unwind;

import dev.pugmark.arch.Architecture;
import dev.pugmark.bytes.Bytes;
import java.util.Set;
/** Walks stack copies. One for each thread. */
public final class Unwinder {
    public Unwinder(Architecture arch, Set<UnwindMethod> methods) {}

    /** Walks one sample. */
    public StackEnd unwind(
            long registerMask, Bytes record, int registersAt, int stackAt, int stackSize, CodeMap code, UnwoundStack out) {
        out.truncate(0);
        return StackEnd.NO_UNWIND_INFO;
    }

    /** Goes on from the walk just made with the user part of the same sample's chain, {@code chain[from..to)}. */
    public StackEnd continueWithChain(StackEnd end, long[] chain, int from, int to, CodeMap code, UnwoundStack out) {
        return end;
    }
}
