package dev.pugmark.trace.calls;

import static java.util.Objects.requireNonNull;

import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Step;
import dev.pugmark.trace.flow.Trace;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The call stacks of a flow: one for each thread, and one for each coroutine. */
public final class CallStacks {
    /** For those who only look at the stacks. */
    public static final CallStack.Observer UNOBSERVED = new CallStack.Observer() {
        @Override
        public void entered(CallStack stack, FrameChange how) {}

        @Override
        public void leaving(CallStack stack, FrameChange how) {}
    };

    /** Between the keys of threads and those of guests. */
    private static final int FIRST_COROUTINE_KEY = 1 << 24;

    /** Nothing tells that a coroutine has ended, so in a process with more, the one that has waited longest is given up. */
    private static final int MOST_PARKED = 1024;

    final CallStack.Observer observer;
    final @Nullable WantedFunction wanted;
    final Forks forks = new Forks();
    boolean hasInferredTasks;

    private final MixUps mixUps = new MixUps();

    /** Set if these stacks only try out the flow ahead. */
    private final @Nullable Returns trial;

    private final Map<Integer, CallStack> running = new TreeMap<>();
    /** By process, since a coroutine can move between threads. */
    private final Map<Integer, Set<CallStack>> parked = new TreeMap<>();

    private final IdentityHashMap<Trace.Source, long[]> cyclesTaken = new IdentityHashMap<>(2);
    private int coroutines;
    private @Nullable CallStack last;
    private int lastKey;

    public CallStacks(CallStack.Observer observer, @Nullable WantedFunction wanted) {
        this.observer = observer;
        this.wanted = wanted;
        trial = null;
    }

    CallStacks(Returns trial) {
        this.trial = trial;
        observer = UNOBSERVED;
        wanted = null;
    }

    /** The stack that a step's thread is on. */
    public CallStack of(Step step) {
        if (last == null || lastKey != step.threadKey()) {
            lastKey = step.threadKey();
            last = running.computeIfAbsent(lastKey, key -> new CallStack(this, key, 0));
        }
        return last;
    }

    /** Takes in a step, all of which is shown. Returns the stack that its thread is then on. */
    public CallStack show(Step step) {
        CallStack stack = of(step);
        if (step.mark != null) {
            stack.mark(step);
            return of(step);
        }
        for (int i = step.from; i < step.to; i++) {
            stack = stack.arrive(step, i);
            stack.show();
        }
        return stack;
    }

    /** Follows a step that is not shown, so that the stacks are right at the next one that is. */
    public void skip(Step step) {
        if (step.mark == Mark.EVENT) {
            return;
        }
        CallStack stack = of(step);
        int from = step.from;
        if (!stack.isHidden()) {
            parkedBeside(stack).forEach(CallStack::hide);
            if (step.mark == null && stack.returnsTo(step.blocks[from])) {
                // A call whose last instruction was shown has been shown whole.
                stack.arrive(step, from++).hideBeforeBlock();
            }
            stack.hide();
        }
        if (step.mark != null) {
            stack.mark(step);
            return;
        }
        for (int i = from; i < step.to; i++) {
            stack = stack.arrive(step, i);
        }
    }

    /** Ends the frames that are still open. */
    public void finish() {
        parked.values().forEach(stacks -> stacks.forEach(CallStack::finish));
        running.values().forEach(CallStack::finish);
    }

    /** The cycles that a step's stream has counted since this was last asked, but not for threads that were left out. */
    long takeCycles(Step step) {
        if (step.cycles == 0) {
            return 0;
        }
        long[] taken = cyclesTaken.computeIfAbsent(step.stream, _ -> new long[1]);
        long more = step.cycles - Math.max(taken[0], step.earlierCycles);
        taken[0] = step.cycles;
        // Those before a start belong to code that was not traced.
        return step.mark == Mark.BEGIN ? 0 : more;
    }

    /** The coroutines of a stack's process that are not running, the one that has waited longest first. */
    Set<CallStack> parkedBeside(CallStack stack) {
        return parked.getOrDefault(stack.task().pid(), Set.of());
    }

    /** The thread leaves its stack for a parked one, or for a new one. */
    CallStack turnTo(CallStack from, @Nullable CallStack known) {
        CallStack next = known;
        Set<CallStack> waiting = parked.computeIfAbsent(from.task().pid(), _ -> new LinkedHashSet<>());
        if (next == null) {
            coroutines++;
            next = new CallStack(this, FIRST_COROUTINE_KEY + coroutines, coroutines);
        }
        waiting.remove(next);
        long parkedAt = next.breaks.parkedAt();
        next.takeOver(from);
        if (known != null) {
            next.wasAway(Away.OTHER_STACK, next.time - parkedAt, true);
        }
        from.breaks.park();
        from.successor = next;
        waiting.add(from);
        if (waiting.size() > MOST_PARKED) {
            giveUpOne(waiting);
        }
        lastKey = requireNonNull(from.step).threadKey();
        last = next;
        running.put(lastKey, next);
        return next;
    }

    /** A thread's first stack is the last to go. */
    private static void giveUpOne(Set<CallStack> waiting) {
        for (CallStack stack : waiting) {
            if (stack.coroutine() != 0 && stack.successor == null) {
                stack.popTo(0, FrameChange.LOST);
                waiting.remove(stack);
                return;
            }
        }
    }

    /** False if no task can have been taken for another, or none has the frame that returns to a place. */
    boolean mendMixUp(CallStack stack, Place to) {
        return hasInferredTasks && mixUps.mend(stack, to, running.values());
    }

    boolean isTrial() {
        return trial != null;
    }

    /** A stack's outermost function returned. */
    void returned(Place to, boolean isFar) {
        if (trial != null) {
            trial.add(to, isFar);
        }
    }

    /** A branch may have left more frames than a stack knows. */
    void doubt() {
        if (trial != null) {
            trial.stop();
        }
    }
}
