package dev.pugmark.trace.calls;

import static java.util.Objects.requireNonNull;

import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.machine.state.Mapping;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Step;
import org.jspecify.annotations.Nullable;

/** Takes a stack over the breaks in its flow: interrupts, code that is not traced, gaps, and other tasks' turns. */
final class Breaks {
    private final CallStack stack;

    /** Since the task was last named, a switch has fitted it and another task equally well. */
    boolean isTaskInDoubt;

    /** Why the flow has stopped; null if it has not, or only for an interrupt that is traced. */
    private @Nullable Away reason;

    private long stopTime;
    private long offCpuAtStop;
    private long offCpuAtStart;
    private boolean isSwitchInferred;
    /** Where the flow left, as the frame of an interrupt or a callback would have it. */
    private @Nullable CallFrame exit;

    private boolean isInterrupted;
    private boolean isSystemCall;
    private boolean hasReturned;
    private int program = -1;

    Breaks(CallStack stack) {
        this.stack = stack;
    }

    void takeOver(Breaks other) {
        reason = other.reason;
        stopTime = other.stopTime;
        offCpuAtStop = other.offCpuAtStop;
        exit = other.exit;
        isInterrupted = other.isInterrupted;
        isSystemCall = other.isSystemCall;
        hasReturned = other.hasReturned;
        program = other.program;
        isTaskInDoubt = other.isTaskInDoubt;
    }

    /** {@code source} is the place of the last block if its branch is yet to be judged. */
    void mark(Step step, @Nullable Block from, @Nullable Place source) {
        switch (requireNonNull(step.mark)) {
            case GAP -> {
                stop(Away.GAP, step);
                reason = Away.GAP;
                if (source != null) {
                    nameStub();
                }
            }
            case END -> {
                stack.catchUp();
                if (from != null && source != null) {
                    leaveTrace(from);
                }
                stop(isSystemCall ? Away.SYSTEM_CALL : Away.NOT_TRACED, step);
            }
            case INTERRUPT, INTERRUPTED_END -> {
                if (from != null && (reason == null || reason == Away.OFF_CPU) && stack.depth() > 0) {
                    interrupt(step, from, source);
                }
            }
            case BEGIN -> {
                offCpuAtStart = step.offCpu;
                if (from != null && source != null) {
                    // Another thread was given the end.
                    leaveTrace(from);
                    stop(Away.NOT_TRACED, step);
                }
            }
            case SWITCH_OUT -> switchOut(step);
            case SWITCH_IN -> {
                isSwitchInferred = step.first != 0;
                isTaskInDoubt = step.first == TaskFlow.ONE_OF_SEVERAL;
                stack.all.hasInferredTasks |= isSwitchInferred;
            }
            default -> {}
        }
    }

    private void stop(Away why, Step step) {
        if (reason == null) {
            reason = why;
            stopTime = stack.time;
            offCpuAtStop = step.offCpu;
            offCpuAtStart = step.offCpu;
        }
    }

    private void interrupt(Step step, Block from, @Nullable Place source) {
        Place at = Place.near(from, step.first, step.task);
        if (source == null) {
            // It came before the first instruction of another handler, or of a task's turn.
            resume(from, at);
        }
        isSystemCall = source != null && from.effect == Block.Effect.SYSTEM_CALL && step.first == from.end;
        isInterrupted = true;
        exit = isSystemCall
                ? new CallFrame(at).from(from.lastLocation(), from.last, from.end, true)
                : new CallFrame(at).from(at.location, at.address, at.address, true);
        if (step.mark == Mark.INTERRUPTED_END) {
            stop(isSystemCall ? Away.SYSTEM_CALL : Away.INTERRUPT, step);
            stopTime = step.time;
        }
        if (source != null) {
            // The last branch has been taken, although nothing at its target has run.
            stack.judge.branch(from, source, at);
        }
    }

    /** The branch that ends a block went to code that is not traced. */
    private void leaveTrace(Block from) {
        CallFrame top = stack.top();
        Block last = top.hasCalledThunk() ? requireNonNull(top.beforeThunk) : from;
        isSystemCall = from.effect == Block.Effect.SYSTEM_CALL || from.effect == Block.Effect.SOFTWARE_INTERRUPT;
        exit = new CallFrame(top.place).from(last.lastLocation(), last.last, last.end, true);
        hasReturned = from.kind == BranchKind.RETURN && !top.isInRetpoline && last == from;
        if (hasReturned) {
            exit.from(top.site, top.siteAddress, top.returnAddress, true);
            stack.pop(FrameChange.PLAIN);
        } else if (from.kind == BranchKind.FAR_RETURN && from.start < 0) {
            int far = stack.judge.innermostFar(stack.depth() - 1, true);
            stack.popTo(far + 1, FrameChange.UNWOUND);
            exit.from(stack.top());
            stack.pop(FrameChange.PLAIN);
        } else {
            nameStub();
        }
    }

    /** Where the trace does not show the function behind a PLT stub, the stub's name is the best that there is. */
    private void nameStub() {
        CallFrame top = stack.top();
        Place thunk = top.thunk;
        Block before = top.beforeThunk;
        top.leaveThunk();
        top.isInRetpoline = false;
        if (thunk != null && before != null && thunk.thunk == Thunk.LINKAGE) {
            if (before.isNearCall()) {
                stack.judge.call(before, thunk, null);
            } else {
                stack.replaceTop(thunk, null);
            }
        }
    }

    private void switchOut(Step step) {
        if (stack.depth() > 0 && stack.top().switchesTasks) {
            stack.pop(FrameChange.PLAIN);
        }
        for (int index = Math.max(0, stack.depth() - 4); index < stack.depth(); index++) {
            if (stack.frame(index).place.role == Place.Role.ENDS_TASK) {
                stack.popTo(0, FrameChange.EDGE);
            }
        }
        exit = null;
        stop(Away.OFF_CPU, step);
    }

    /** The thread turns to another stack. */
    void park() {
        stopTime = stack.time;
    }

    long parkedAt() {
        return stopTime;
    }

    /** Execution is at a place, and the branch before it has been dealt with, if there was one. */
    void resume(@Nullable Block from, Place to) {
        Away why = reason;
        CallFrame left = exit;
        boolean wasInterrupted = isInterrupted;
        boolean wasSystemCall = isSystemCall;
        boolean hadReturned = hasReturned;
        reason = null;
        exit = null;
        isInterrupted = false;
        isSystemCall = false;
        hasReturned = false;
        boolean isNewProgram = (from == null || (why != null && why != Away.OFF_CPU)) && noteProgram(to);
        if (why != null && stack.depth() > 0 && !isNewProgram) {
            tellTime(why);
        }
        if (stack.depth() == 0 || isNewProgram) {
            start(to, why, from == null, isNewProgram);
        } else if (why == Away.GAP) {
            afterGap(to);
        } else if (why == Away.OFF_CPU || left == null) {
            if (!to.isIn(stack.top().place)) {
                StackChoice.afterStrayReturn(stack, to);
            }
        } else if (why == null) {
            enter(left, to, wasSystemCall ? FrameChange.PLAIN : FrameChange.INTERRUPT);
        } else if (to.address != left.returnAddress || !(wasInterrupted || wasSystemCall || hadReturned)) {
            afterPause(left, to, (wasInterrupted || wasSystemCall) && to.address >= 0, hadReturned);
        }
    }

    private void tellTime(Away why) {
        // A trace's clock can lag behind that of the records.
        long all = stopTime == 0 ? 0 : Math.max(0, stack.time - stopTime);
        long offCpu = why == Away.OFF_CPU || why == Away.GAP ? 0 : Math.clamp(offCpuAtStart - offCpuAtStop, 0, all);
        if (offCpu > 0) {
            stack.wasAway(Away.OFF_CPU, offCpu, false);
        }
        stack.wasAway(why, all - offCpu, why == Away.OFF_CPU && isSwitchInferred);
    }

    private void start(Place to, @Nullable Away why, boolean isFirst, boolean isNewProgram) {
        if (isNewProgram) {
            stack.time = stopTime;
        }
        stack.popTo(0, FrameChange.EDGE);
        if (isFirst || isNewProgram) {
            stack.catchUpInTime();
        }
        boolean isNewTask = to.role == Place.Role.STARTS_TASK;
        if (why == Away.GAP && !isNewProgram) {
            stack.restart(to, FrameChange.LOST);
        } else if (isNewProgram || !(isFirst || isNewTask) || !stack.all.forks.inherit(stack, to)) {
            stack.hasLostCallers &= !isNewProgram && !isNewTask && to.address >= 0;
            boolean isKernelEntry = !isFirst && to.address < 0 && why == Away.NOT_TRACED && to.isEntry;
            stack.pushRoot(
                    to, isNewTask ? FrameChange.NEW_STACK : isKernelEntry ? FrameChange.INTERRUPT : FrameChange.EDGE);
        }
    }

    private void afterGap(Place to) {
        if (!to.name.isEmpty() && to.isIn(stack.top().place)) {
            stack.top().leaveThunk();
        } else if (to.name.isEmpty() || !StackChoice.unwind(stack, to)) {
            stack.restart(to, FrameChange.LOST);
        }
    }

    private void afterPause(CallFrame left, Place to, boolean wasInKernel, boolean hadReturned) {
        if (wasInKernel) {
            stack.judge.backInProgram(left, to);
        } else if (returnsTo(to.address) || to.address == left.returnAddress || to.address == left.siteAddress) {
            return;
        } else if (hadReturned || to.isEntry || to.name.isEmpty()) {
            enter(left, to, FrameChange.INTERRUPT);
        } else if (!to.isIn(stack.top().place)) {
            StackChoice.afterStrayReturn(stack, to);
        }
    }

    /** Leaves the frames up to the one that returns to an address. */
    private boolean returnsTo(long address) {
        for (int index = stack.depth() - 1; index > 0 && index > stack.depth() - BranchJudge.SEARCH_DEPTH; index--) {
            if (stack.frame(index).returnAddress == address) {
                stack.popTo(index + 1, stack.frame(index).isFar ? FrameChange.PLAIN : FrameChange.UNWOUND);
                stack.pop(FrameChange.PLAIN);
                return true;
            }
        }
        return false;
    }

    private void enter(CallFrame left, Place to, FrameChange how) {
        Block before = stack.top().beforeThunk;
        CallFrame frame = stack.nextFrame(to).from(left);
        if (before != null) {
            // A thunk is no caller.
            frame.site = before.lastLocation();
            frame.siteAddress = frame.returnAddress;
        }
        stack.push(how);
    }

    /** Whether the process has run exec since the last call. */
    private boolean noteProgram(Place place) {
        Mapping mapping = stack.task().user().find(place.address);
        int before = program;
        program = mapping == null ? program : mapping.program();
        return before != -1 && before != program;
    }

    /** The trace itself showed an exec. */
    void forgetProgram() {
        program = -1;
    }
}
