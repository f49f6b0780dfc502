package dev.pugmark.trace.calls;

import static java.util.Objects.requireNonNull;

import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.machine.image.Location;
import dev.pugmark.trace.flow.Block;
import org.jspecify.annotations.Nullable;

/** Decides what a branch does to a stack: a call, a return, a tail call, or nothing. */
@SuppressWarnings("ReferenceEquality") // A function is one object.
final class BranchJudge {
    /** How many frames are searched after a branch that fits none. */
    static final int SEARCH_DEPTH = 1 << 10;

    /** The longest instruction that makes a system call. The kernel goes back over it to restart the call. */
    private static final int SYSTEM_CALL_SIZE = 4;

    private final CallStack stack;
    private boolean hasLeftProgram;

    BranchJudge(CallStack stack) {
        this.stack = stack;
    }

    /** The last instruction of {@code from}, which starts at {@code source}, led to a place. */
    void branch(Block from, Place source, Place to) {
        CallFrame top = stack.top();
        if (source.isTrapCall) {
            top.isInRetpoline |= source.isRetpoline;
            return;
        }
        BranchKind kind = from.kind;
        if (to.address == from.end
                && kind != BranchKind.NONE
                && (from.reader.hasConditionalCalls() || kind == BranchKind.CALL || kind == BranchKind.FAR_CALL)) {
            // It was passed by, or only reads the instruction pointer; or it is Arm's system call, which an exception
            // follows.
            kind = kind == BranchKind.CALL && to.isEntry && !from.reader.hasConditionalCalls() ? kind : BranchKind.NONE;
        } else if (kind == BranchKind.RETURN && top.isInRetpoline) {
            top.isInRetpoline = false;
            kind = BranchKind.INDIRECT_JUMP;
        }
        if (top.thunk != null) {
            goOnFromThunk(top, from, kind, to);
        } else if (kind == BranchKind.RETURN) {
            returnTo(to);
        } else if (kind == BranchKind.FAR_RETURN) {
            farReturnTo(from, to);
        } else if (to.thunk != null && kind != BranchKind.FAR_CALL && isThunkFor(source, kind, to)) {
            top.thunk = to;
            top.beforeThunk = from;
        } else if (kind == BranchKind.CALL || kind == BranchKind.INDIRECT_CALL || kind == BranchKind.FAR_CALL) {
            call(from, to, null);
        } else {
            jump(source, kind == BranchKind.INDIRECT_JUMP, to, null);
        }
    }

    /** In code without names, a lone indirect jump can be part of any function. */
    private static boolean isThunkFor(Place source, BranchKind kind, Place to) {
        return kind == BranchKind.CALL
                || kind == BranchKind.INDIRECT_CALL
                || !to.name.isEmpty()
                || to.function != source.lastFunction;
    }

    private void goOnFromThunk(CallFrame top, Block from, BranchKind kind, Place to) {
        Block before = requireNonNull(top.beforeThunk);
        Location thunk = requireNonNull(top.thunk).location;
        boolean wasCalled = top.hasCalledThunk();
        boolean returns = kind == BranchKind.RETURN;
        if (to.thunk != null
                && !(returns && (to.name.isEmpty() || to.address == (wasCalled ? before.end : top.returnAddress)))) {
            return;
        }
        if (kind == BranchKind.CALL || kind == BranchKind.INDIRECT_CALL) {
            call(from, to, null);
            return;
        }
        top.leaveThunk();
        if (returns) {
            if (!wasCalled || to.address != before.end) {
                returnTo(to);
            }
        } else if (wasCalled) {
            call(before, to, thunk);
        } else {
            jump(Place.of(before), true, to, thunk);
        }
    }

    void call(Block from, Place to, @Nullable Location via) {
        stack.top().hasLoadedStack = false;
        hasLeftProgram |= to.role == Place.Role.LEAVES_PROGRAM;
        stack.nextFrame(to).from(from.lastLocation(), from.last, from.end, from.kind == BranchKind.FAR_CALL).via = via;
        stack.push(FrameChange.PLAIN);
    }

    /** A jump into the middle of another function only borrows its code, unless it leaves frames behind. */
    private void jump(Place source, boolean isIndirect, Place to, @Nullable Location via) {
        CallFrame top = stack.top();
        if (isIndirect && top.hasLoadedStack && !source.jumpsFromOwnFrame) {
            StackChoice.afterLoad(stack, to);
        } else if (to.function == source.lastFunction ? isIndirect && to.isEntry : to.isEntry || to.name.isEmpty()) {
            stack.replaceTop(to, via);
        } else if (isIndirect
                && to.function != source.lastFunction
                && !to.isIn(top.place)
                && !StackChoice.unwind(stack, to)) {
            stack.all.doubt();
        }
    }

    private void returnTo(Place to) {
        CallFrame top = stack.top();
        if (top.hasLoadedStack) {
            StackChoice.afterLoad(stack, to);
        } else if (stack.depth() > 1 && top.returnAddress == to.address) {
            stack.pop(FrameChange.PLAIN);
        } else if (stack.depth() > 1 && top.isFar) {
            // A signal handler returns to a trampoline, which nothing called.
            stack.replaceTop(to, null);
        } else if (stack.depth() > 1) {
            StackChoice.afterStrayReturn(stack, to);
        } else if (to.isEntry && stack.coroutine() != 0) {
            // So does the first function of a coroutine.
            stack.replaceTop(to, null);
        } else {
            returnFromRoot(to, false);
        }
    }

    /** Whether the task is in an exec or an exit, which takes its page tables away. */
    boolean hasLeftProgram() {
        return hasLeftProgram;
    }

    private void returnFromRoot(Place to, boolean isFar) {
        stack.all.returned(to, isFar);
        stack.pop(FrameChange.PLAIN);
        if (!isFar || !stack.all.forks.inherit(stack, to)) {
            stack.pushRoot(to, FrameChange.EDGE);
        }
    }

    private void farReturnTo(Block from, Place to) {
        int far = innermostFar(stack.depth() - 1, from.start < 0 && to.address >= 0);
        if (to.address == from.end && (far == 0 || stack.frame(far).returnAddress != to.address)) {
            // A return to the next instruction only serialises the processor.
            return;
        } else if (to.address < 0 && (far == 0 ? stack.depth() > 1 : stack.frame(far).returnAddress >= 0)) {
            jump(Place.of(from), true, to, null);
            return;
        }
        stack.popTo(far + 1, FrameChange.UNWOUND);
        if (hasLeftProgram && to.address >= 0) {
            hasLeftProgram = false;
            stack.breaks.forgetProgram();
            stack.all.returned(to, true);
            stack.pop(FrameChange.PLAIN);
            stack.popTo(0, FrameChange.EDGE);
            stack.restart(to, FrameChange.NEW_STACK);
        } else if (far == 0) {
            returnFromRoot(to, true);
        } else {
            CallFrame left = stack.top();
            stack.pop(FrameChange.PLAIN);
            if (to.address >= 0) {
                backInProgram(left, to);
            } else if (to.address != left.returnAddress) {
                // The kernel's table of exceptions named code that deals with the fault.
                stack.top().leaveThunk();
                jump(stack.top().place, false, to, null);
            }
        }
    }

    /** The program goes on after the kernel, which it entered as {@code left} says. */
    void backInProgram(CallFrame left, Place to) {
        if (resumes(left, to.address)) {
            return;
        }
        int handler = innermostFar(stack.depth() - 1, false);
        boolean isSigreturn = handler > 0 && handler == stack.depth() - 1;
        if (handler > 0 && resumes(stack.frame(handler), to.address) && (isSigreturn || !to.isEntry)) {
            stack.popTo(handler, FrameChange.PLAIN);
        } else if (to.isEntry || to.name.isEmpty()) {
            // The kernel goes to a signal handler, in whose place it will later resume.
            stack.nextFrame(to).from(left);
            stack.push(FrameChange.INTERRUPT);
        } else if (isSigreturn && to.isIn(stack.frame(handler - 1).place)) {
            // The handler changed where the program goes on.
            stack.pop(FrameChange.PLAIN);
            stack.top().leaveThunk();
        } else if (!to.isIn(stack.top().place)) {
            StackChoice.afterStrayReturn(stack, to);
        }
    }

    /** Whether execution goes on where it left for a far frame, or at the system call that made it. */
    static boolean resumes(CallFrame far, long address) {
        long back = far.returnAddress - address;
        return back == 0 || (back > 0 && back <= SYSTEM_CALL_SIZE && address == far.siteAddress);
    }

    /** The index of the innermost far frame, or of such a frame that user code made; 0 if there is none. */
    int innermostFar(int from, boolean isOfUser) {
        for (int index = from; index > 0 && index > from - SEARCH_DEPTH; index--) {
            if (stack.frame(index).isFar && (!isOfUser || stack.frame(index).returnAddress >= 0)) {
                return index;
            }
        }
        return 0;
    }
}
