package dev.pugmark.trace.calls;

import java.util.ArrayDeque;
import java.util.Collection;

/**
 * Mends a stack after two tasks were taken for each other. They waited in the same calls, so only a much later return tells; the
 * frames that it needs are then still on the other's stack.
 */
final class MixUps {
    private static final int MOST_KEPT = 64;

    /** The frames that mended stacks gave up, and that the other task will need in its turn. */
    private final ArrayDeque<CallFrame[]> givenUp = new ArrayDeque<>();

    /** The innermost function of a stack has returned to a place that none of its frames knows. */
    boolean mend(CallStack stack, Place to, Collection<CallStack> others) {
        for (CallFrame[] frames : givenUp) {
            if (mend(stack, to, frames, frames.length)) {
                givenUp.remove(frames);
                return true;
            }
        }
        for (CallStack other : others) {
            if (other != stack && mend(stack, to, other.frames, other.depth())) {
                return true;
            }
        }
        return false;
    }

    private boolean mend(CallStack stack, Place to, CallFrame[] frames, int depth) {
        int callee = depth - 1;
        while (callee > 0 && frames[callee].returnAddress != to.address) {
            callee--;
        }
        if (callee <= 0) {
            return false;
        }
        if (givenUp.size() == MOST_KEPT) {
            givenUp.removeLast();
        }
        givenUp.addFirst(stack.copyOfFrames(0, 0));
        stack.pop(FrameChange.PLAIN);
        int shared = 0;
        while (shared < Math.min(callee, stack.depth())
                && stack.frame(shared).place.isIn(frames[shared].place)
                && (shared == 0 || stack.frame(shared).returnAddress == frames[shared].returnAddress)) {
            shared++;
        }
        stack.popTo(shared, FrameChange.LOST);
        for (int index = shared; index < callee; index++) {
            stack.nextFrame(frames[index].place).from(frames[index]);
            stack.push(FrameChange.CORRECTED);
        }
        return true;
    }
}
