package dev.pugmark.trace.calls;

import dev.pugmark.machine.image.Location;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the frame in which execution goes on after a longjmp, an exception or a switch of coroutines. */
final class StackChoice {
    /** A coroutine goes on near the top of its stack. */
    private static final int PARKED_SEARCH_DEPTH = 8;

    /** {@code depth} frames of a stack would stay. It is exact if the next of them returns to the very address. */
    private record Fit(CallStack stack, int depth, boolean isExact) {
        boolean isBetterThan(Fit other) {
            return isExact != other.isExact ? isExact : stack.depth() - depth < other.stack.depth() - other.depth;
        }
    }

    private final CallStack stack;
    private final Place to;
    private final List<Fit> fits = new ArrayList<>();

    private StackChoice(CallStack stack, Place to) {
        this.stack = stack;
        this.to = to;
    }

    /** The innermost function has loaded the stack pointer, and now returns or jumps. */
    static void afterLoad(CallStack stack, Place to) {
        stack.top().hasLoadedStack = false;
        stack.all.doubt();
        StackChoice choice = new StackChoice(stack, to);
        if (!to.isEntry) {
            choice.addParked();
            choice.add(stack, BranchJudge.SEARCH_DEPTH);
        }
        Fit fit = choice.fits.isEmpty() ? null : choice.best(Returns.after(stack, to));
        if (fit != null) {
            choice.take(fit);
        } else if (stack.depth() == 1 && !to.isEntry) {
            stack.pop(FrameChange.PLAIN);
            stack.pushRoot(to, FrameChange.EDGE);
        } else if (!stack.all.isTrial()) {
            CallStack fresh = stack.all.turnTo(stack, null);
            fresh.restart(to, to.isEntry || to.name.isEmpty() ? FrameChange.NEW_STACK : FrameChange.LOST);
        }
    }

    /** A return went elsewhere than its call said. */
    static void afterStrayReturn(CallStack stack, Place to) {
        stack.all.doubt();
        StackChoice choice = new StackChoice(stack, to);
        choice.add(stack, BranchJudge.SEARCH_DEPTH);
        choice.addParked();
        if (!choice.takeAny() && !stack.all.mendMixUp(stack, to) && !(to.address < 0 && choice.graft())) {
            stack.restart(to, FrameChange.LOST);
        }
    }

    /** Leaves the frames inside a call of the function at a place. False if there is none. */
    static boolean unwind(CallStack stack, Place to) {
        StackChoice choice = new StackChoice(stack, to);
        choice.add(stack, BranchJudge.SEARCH_DEPTH);
        choice.fits.removeIf(fit -> fit.isExact);
        return choice.takeAny();
    }

    private void addParked() {
        if (to.address >= 0) {
            for (CallStack parked : stack.all.parkedBeside(stack)) {
                add(parked, PARKED_SEARCH_DEPTH);
            }
        }
    }

    private void add(CallStack candidate, int searchDepth) {
        for (int index = candidate.depth() - 1; index >= 0 && index >= candidate.depth() - searchDepth; index--) {
            CallFrame frame = candidate.frame(index);
            if (to.isSurelyIn(frame.place)) {
                fits.add(new Fit(candidate, index + 1, false));
            }
            if (index > 0 && frame.returnAddress == to.address) {
                fits.add(new Fit(candidate, index, true));
            }
        }
    }

    private boolean takeAny() {
        if (fits.isEmpty()) {
            return false;
        }
        Fit first = fits.getFirst();
        Fit last = fits.getLast();
        Fit fit = first.stack == last.stack && first.depth == last.depth ? first : best(Returns.after(stack, to));
        take(fit != null ? fit : first);
        return true;
    }

    /** Of equals the first wins, which among coroutines is the one that has waited longest. */
    private @Nullable Fit best(Returns returns) {
        Fit best = null;
        int most = 0;
        for (Fit fit : fits) {
            int agreed = returns.agreement(fit.stack.frames, fit.depth);
            if (agreed > most || (agreed == most && (best == null || fit.isBetterThan(best)))) {
                best = fit;
                most = agreed;
            }
        }
        return best;
    }

    private void take(Fit fit) {
        CallStack next = fit.stack == stack ? stack : stack.all.turnTo(stack, fit.stack);
        if (fit.isExact) {
            next.popTo(fit.depth + 1, FrameChange.UNWOUND);
        }
        next.popTo(fit.depth, fit.isExact ? FrameChange.PLAIN : FrameChange.UNWOUND);
        next.top().leaveThunk();
    }

    /**
     * The kernel stops a task's trace deep in one chain of calls, and starts it again in another. The returns ahead show that
     * chain, down to a function that both have.
     */
    private boolean graft() {
        List<Returns.Return> chain = Returns.after(stack, to).list;
        for (int link = 0; link < chain.size() && !chain.get(link).isFar(); link++) {
            int index = stack.depth() - 1;
            while (index >= 0 && !chain.get(link).to().isSurelyIn(stack.frame(index).place)) {
                index--;
            }
            if (index >= 0) {
                stack.popTo(index + 1, FrameChange.EDGE);
                for (; link >= 0; link--) {
                    Place back = chain.get(link).to();
                    Location site = back.location.image().locate(back.location.offset() - 1);
                    stack.nextFrame(link == 0 ? to : chain.get(link - 1).to())
                            .from(site, back.address - 1, back.address, false);
                    stack.push(FrameChange.EDGE);
                }
                return true;
            }
        }
        return false;
    }
}
