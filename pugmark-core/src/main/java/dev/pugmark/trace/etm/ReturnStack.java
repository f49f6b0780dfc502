package dev.pugmark.trace.etm;

import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.trace.flow.ArmBlocks;
import dev.pugmark.trace.flow.Block;

/** The decoder's copy of the trace unit's stack of return addresses. The lowest bit of an entry is set for T32. */
final class ReturnStack {
    static final long NONE = -1;

    /** No trace unit has more than 15 entries, and what it has dropped it never refers to. */
    private static final int SIZE = 16;

    private final long[] entries = new long[SIZE];
    private final boolean isUsed;
    private int top;
    private int count;
    private boolean awaitsAddress;
    private boolean mayPop;
    /** Of an indirect call, whose target is compared with the stack before this is pushed. */
    private long nextPush = NONE;

    ReturnStack(boolean isUsed) {
        this.isUsed = isUsed;
    }

    boolean isUsed() {
        return isUsed;
    }

    /** A branch was taken. */
    void branch(Block block) {
        boolean links = block.kind == BranchKind.CALL || block.kind == BranchKind.INDIRECT_CALL;
        nextPush = links && !awaitsAddress ? block.end | (block.reader == ArmBlocks.T32 ? 1 : 0) : NONE;
        mayPop = !block.kind.isDirect();
        if (!mayPop) {
            settle();
        }
    }

    /** The trace has given an address, so the last branch did not take its target from the stack. */
    void address() {
        count = awaitsAddress ? 0 : count;
        awaitsAddress = false;
        settle();
    }

    /** Whether the last branch still lacks a target, which is then on the stack. */
    boolean mustPop() {
        return mayPop;
    }

    long pop() {
        long entry = count == 0 ? NONE : entries[top-- & (SIZE - 1)];
        count = Math.max(0, count - 1);
        settle();
        return entry;
    }

    void clear() {
        count = 0;
        mayPop = false;
        nextPush = NONE;
    }

    /** After a Trace Info, nothing is pushed that a decoder starting there could not know. */
    void restart() {
        // The last branch may still need its entry.
        count = mayPop ? Math.min(count, 1) : 0;
        nextPush = NONE;
        awaitsAddress = true;
    }

    private void settle() {
        if (nextPush != NONE) {
            entries[++top & (SIZE - 1)] = nextPush;
            count = Math.min(count + 1, SIZE);
        }
        nextPush = NONE;
        mayPop = false;
    }
}
