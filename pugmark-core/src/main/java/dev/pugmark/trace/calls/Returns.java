package dev.pugmark.trace.calls;

import dev.pugmark.trace.flow.Lookahead;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Step;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The returns that lie ahead of a point in the flow, out of the function that runs there and then out of its callers. A trace
 * holds no stack pointer, so these are what tells one stack from another.
 */
@SuppressWarnings("ReferenceEquality") // A stream is one object.
final class Returns {
    static final int CONTRADICTED = -1;

    private static final int MOST_RETURNS = 32;
    private static final int MOST_BLOCKS = 1 << 15;
    /** Steps and blocks of all streams, which must be kept until their turn. */
    private static final int MOST_KEPT = 1 << 19;

    record Return(Place to, boolean isFar) {}

    final List<Return> list = new ArrayList<>();
    /** The first block, if there is one. */
    @Nullable
    Place first;
    /** Whether the search ended because the kernel was about to switch tasks. */
    boolean endsAtSwitch;

    private boolean isDone;
    private int blocks;

    private Returns() {}

    /** From the place at which a stack has just arrived. */
    static Returns after(CallStack stack, Place place) {
        Returns returns = new Returns();
        Step step = stack.step;
        if (step != null && !stack.all.isTrial()) {
            CallStack trial = new CallStacks(returns).of(step);
            trial.takeOver(stack);
            trial.pushRoot(place, FrameChange.EDGE);
            returns.follow(trial, step, stack.nextBlock, place.address >= 0);
        }
        return returns;
    }

    /** From a block of a run on, which may be one past its last. */
    static Returns from(Step run, int index) {
        Returns returns = new Returns();
        returns.follow(new CallStacks(returns).of(run), run, index, false);
        return returns;
    }

    private void follow(CallStack trial, Step start, int index, boolean keepsThread) {
        if (start.mark == null) {
            take(trial, start, index);
        }
        Lookahead ahead = start.ahead;
        int tid = ahead == null ? 0 : ahead.threadNow();
        for (int number = 0, kept = 0; !isDone && ahead != null && kept < MOST_KEPT; number++) {
            Step step = ahead.peek(number);
            if (step == null) {
                return;
            }
            kept += 8 + step.to - step.from;
            if (step.stream != start.stream) {
                continue;
            }
            if (step.mark == Mark.GAP || (keepsThread && step.task.tid() != tid)) {
                return;
            } else if (step.mark == null) {
                take(trial, step, step.from);
            } else {
                trial.mark(step);
            }
        }
    }

    private void take(CallStack trial, Step run, int from) {
        for (int i = from; i < run.to && !isDone; i++) {
            Place place = Place.of(run.blocks[i]);
            first = first == null ? place : first;
            endsAtSwitch = place.role == Place.Role.SWITCHES_TASKS;
            isDone = endsAtSwitch || ++blocks == MOST_BLOCKS;
            if (!isDone) {
                trial.arrive(run, i);
            }
        }
    }

    void add(Place to, boolean isFar) {
        if (!isDone) {
            list.add(new Return(to, isFar));
            isDone = list.size() == MOST_RETURNS;
        }
    }

    /** What follows cannot be judged without the frames that are being searched for. */
    void stop() {
        isDone = true;
    }

    /** How many of the returns the first {@code depth} frames foretell, or {@link #CONTRADICTED}. */
    int agreement(CallFrame[] frames, int depth) {
        int index = depth - 1;
        int count = 0;
        for (Return next : list) {
            while (next.isFar && index > 0 && !frames[index].isFar) {
                index--;
            }
            if (index <= 0) {
                break;
            }
            CallFrame frame = frames[index--];
            if (frame.isFar ? !BranchJudge.resumes(frame, next.to.address) : frame.returnAddress != next.to.address) {
                // A signal, its return, an exec or a fix-up leads to a place that no frame holds.
                boolean isExcused = frame.isFar
                        && (!next.isFar
                                || next.to.isEntry
                                || next.to.name.isEmpty()
                                || next.to.address < 0
                                || isInHandler(frames, index));
                return isExcused ? count : CONTRADICTED;
            }
            count++;
        }
        return count;
    }

    private static boolean isInHandler(CallFrame[] frames, int index) {
        return index > 0 && frames[index].isFar;
    }

    boolean reaches(Place.Role role) {
        for (Return next : list) {
            if (next.to.role == role) {
                return true;
            }
        }
        return false;
    }

    boolean reachesUserCode() {
        for (Return next : list) {
            if (next.to.address >= 0) {
                return true;
            }
        }
        return false;
    }
}
