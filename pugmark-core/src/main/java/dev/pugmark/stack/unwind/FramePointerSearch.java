package dev.pugmark.stack.unwind;

import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.RegisterRule;
import dev.pugmark.binary.arch.Rule;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;

/**
 * Finds the frame pointer of a function whose frame has no fixed size, where the sample has none, as in a look at a
 * waiting thread. The function must be entered only by direct calls, and the stack must hold the return address of just one.
 */
final class FramePointerSearch {
    private static final int WORD = Long.BYTES;

    private FramePointerSearch() {}

    /** 0 if it is not certain. {@code floor} is the function's stack pointer. */
    static long find(Architecture arch, Sites sites, Site site, StackCopy stack, long floor) {
        Rule rule = site.rule;
        boolean isOnFramePointer = rule != null
                && rule.cfa().kind() == RegisterRule.Kind.VALUE
                && rule.cfa().base() == arch.framePointer()
                && rule.returnAddress().kind() == RegisterRule.Kind.SAVED
                && rule.returnAddress().base() == RegisterRule.CFA;
        Surroundings code = isOnFramePointer ? sites.surroundings(site) : null;
        if (rule == null || code == null || code.function == 0 || !code.isOnlyCalledByName()) {
            return 0;
        }
        LongSet returns = new LongOpenHashSet();
        code.directCallers().forEach(caller -> returns.add(caller.address));
        long found = 0;
        for (long slot = floor; stack.holds(slot, WORD); slot += WORD) {
            if (returns.contains(stack.word(slot))) {
                if (found != 0) {
                    return 0; // One is of a recursion, or is left from an earlier call.
                }
                found = slot - rule.returnAddress().offset() - rule.cfa().offset();
            }
        }
        return found;
    }
}
