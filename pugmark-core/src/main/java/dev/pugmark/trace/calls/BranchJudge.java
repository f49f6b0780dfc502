package dev.pugmark.trace.calls;

import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.Mapping;
import dev.pugmark.machine.state.Task;
import dev.pugmark.trace.flow.Block;

/** Decides what a change of flow does to a stack: a call, a return, a tail call, an unwinding or a loss. */
final class BranchJudge {
    /** How many frames are searched after a branch that fits none. */
    private static final int SEARCH_DEPTH = 1 << 10;

    /** The most that a retpoline's call skips. */
    private static final int RETPOLINE_SIZE = 32;

    private static final int RETPOLINE_INSTRUCTIONS = 4;

    private final CallStack stack;

    BranchJudge(CallStack stack) {
        this.stack = stack;
    }

    static Location locate(Block near, long address, Task task) {
        Mapping mapping =
                near.code.contains(address) ? null : (address < 0 ? task.kernel() : task.user()).find(address);
        return mapping == null ? near.code.locate(address) : mapping.image().locate(mapping.offsetOf(address));
    }

    /** The last instruction of {@code from} led to an address. */
    void branch(Block from, long address, Location to) {
        if (address == from.end && from.reader.hasConditionalCalls()) {
            if (!isIn(stack.top().function, to)) {
                stack.replaceTop(to, address);
            }
        } else if (from.isNearCall() || (from.kind == BranchKind.FAR_CALL && address != from.end)) {
            stack.push(
                    to,
                    address,
                    from.lastLocation(),
                    from.last,
                    from.end,
                    from.kind == BranchKind.FAR_CALL,
                    FrameChange.PLAIN);
        } else if (from.kind == BranchKind.RETURN) {
            returnTo(address, to);
        } else if (from.kind == BranchKind.FAR_RETURN) {
            farReturnTo(address, to);
        } else if (!isIn(stack.top().function, to) && !hasSuffix(to, "_return_thunk")) {
            // The jump to a return thunk is how a hardened function returns.
            boolean couldUnwind =
                    from.kind == BranchKind.INDIRECT_JUMP && (to.offsetInSymbol() != 0 || hasSuffix(to, ".cold"));
            if (!couldUnwind || !unwindInto(to)) {
                stack.replaceTop(to, address);
            }
        }
    }

    private void returnTo(long address, Location to) {
        CallFrame top = stack.top();
        if (stack.depth() > 1 && top.returnAddress == address) {
            stack.pop(FrameChange.PLAIN);
        } else if (stack.depth() > 1
                && stack.instructions() - top.instructionsBefore <= RETPOLINE_INSTRUCTIONS
                && Long.compareUnsigned(top.entry - top.returnAddress, RETPOLINE_SIZE) < 0) {
            // A retpoline calls ahead in its own code, overwrites the return address and returns: it is a jump.
            stack.pop(FrameChange.PLAIN);
            if (!isIn(stack.top().function, to)) {
                stack.replaceTop(to, address);
            }
        } else if (stack.depth() > 1 && top.isFar) {
            // A signal handler returns to a trampoline, which nothing called.
            stack.replaceTop(to, address);
        } else if (stack.depth() == 1) {
            stack.pop(FrameChange.PLAIN);
            stack.push(to, address, to, address, 0, false, FrameChange.EDGE);
        } else if (!unwindTo(address) && !unwindInto(to)) {
            stack.lose(to, address);
        }
    }

    private void farReturnTo(long address, Location to) {
        for (int index = stack.depth() - 1; index > 0 && index > stack.depth() - SEARCH_DEPTH; index--) {
            if (stack.frame(index).isFar) {
                if (stack.frame(index).returnAddress != address && to.symbol() != null && to.offsetInSymbol() == 0) {
                    // The kernel goes to a signal handler, in whose place it will later resume.
                    stack.popTo(index + 1, FrameChange.UNWOUND);
                    stack.replaceTop(to, address);
                    return;
                }
                stack.popTo(index + 1, FrameChange.UNWOUND);
                stack.pop(FrameChange.PLAIN);
                break;
            }
        }
        if (stack.depth() == 1 && !isIn(stack.top().function, to)) {
            stack.pop(FrameChange.PLAIN);
            stack.push(to, address, to, address, 0, false, FrameChange.EDGE);
        } else if (!isIn(stack.top().function, to) && !unwindTo(address) && !unwindInto(to)) {
            stack.lose(to, address);
        }
    }

    /** Execution is at a block after packets were lost. */
    void afterGap(Block block) {
        Location to = block.firstLocation();
        if (to.symbol() == null || (!isIn(stack.top().function, to) && !unwindInto(to))) {
            stack.lose(to, block.start);
        }
    }

    /**
     * Execution is at a block after tracing stopped, or else after an interrupt.
     *
     * @param wasInterrupted whether the branch that ends {@code from} has been judged already
     * @param expected where execution would have gone on
     */
    void afterPause(Block from, Block block, boolean wasStopped, boolean wasInterrupted, long expected) {
        Location to = block.firstLocation();
        if (!wasInterrupted && from.kind == BranchKind.RETURN) {
            resumeAfterReturn(block, to);
        } else if (block.start == expected || (wasStopped && (unwindTo(block.start) || (block.start == from.last)))) {
            return;
        } else if (!wasStopped || to.offsetInSymbol() == 0) {
            Location site = wasInterrupted ? locate(from, expected, stack.task()) : from.lastLocation();
            stack.push(
                    to,
                    block.start,
                    site,
                    wasInterrupted ? expected : from.last,
                    expected,
                    true,
                    FrameChange.INTERRUPT);
        } else if (!isIn(stack.top().function, to) && !unwindInto(to)) {
            stack.lose(to, block.start);
        }
    }

    /** A return went to code that is not traced, which has now called something or returned in its turn. */
    private void resumeAfterReturn(Block block, Location to) {
        CallFrame left = stack.top();
        stack.pop(FrameChange.PLAIN);
        if (stack.depth() == 0) {
            stack.push(to, block.start, to, block.start, 0, false, FrameChange.EDGE);
        } else if (left.returnAddress != block.start && !unwindTo(block.start)) {
            stack.push(to, block.start, left.site, left.siteAddress, left.returnAddress, true, FrameChange.INTERRUPT);
        }
    }

    /** Leaves the frames up to the one that returns to an address. */
    private boolean unwindTo(long address) {
        for (int index = stack.depth() - 1; index > 0 && index > stack.depth() - SEARCH_DEPTH; index--) {
            if (stack.frame(index).returnAddress == address) {
                stack.popTo(index + 1, stack.frame(index).isFar ? FrameChange.PLAIN : FrameChange.UNWOUND);
                stack.pop(FrameChange.PLAIN);
                return true;
            }
        }
        return false;
    }

    /** Leaves the frames inside the innermost call of a function. */
    private boolean unwindInto(Location to) {
        for (int index = stack.depth() - 2;
                to.symbol() != null && index >= 0 && index > stack.depth() - SEARCH_DEPTH;
                index--) {
            // The compiler moves exception handlers to a part of the function that has a symbol of its own.
            if (isIn(stack.frame(index).function, to) || isColdPartOf(stack.frame(index).function, to)) {
                stack.popTo(index + 1, FrameChange.UNWOUND);
                return true;
            }
        }
        return false;
    }

    private static boolean isColdPartOf(Location function, Location place) {
        Symbol whole = function.symbol();
        Symbol part = place.symbol();
        return whole != null
                && part != null
                && part.rawName().startsWith(whole.rawName())
                && part.rawName().startsWith(".cold", whole.rawName().length());
    }

    private static boolean hasSuffix(Location place, String suffix) {
        Symbol named = place.symbol();
        return named != null && named.rawName().endsWith(suffix);
    }

    private static boolean isIn(Location function, Location place) {
        return function.symbol() == place.symbol() && function.image() == place.image();
    }
}
