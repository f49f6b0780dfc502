package dev.pugmark.stack.code;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Rule;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds a frame's layout along one path through its code. Unlike {@link FunctionFlow} it needs no bounds of the
 * function, and reads only what can run, so data between the instructions does no harm. A call may never return, so
 * the paths with the fewest calls are tried first. Each search is made once.
 */
final class PathSearch {
    private static final int MOST_STEPS = 1 << 14;

    /** {@code known} is a condition that holds there, since the instruction before depended on it. */
    private record Place(int at, int known, PathState state) {}

    private final Architecture arch;
    private final InstructionSet instructions;
    private final Bytes code;
    private final IntPredicate startsFunction;
    private final LongSet seen = new LongOpenHashSet();
    private final Deque<Place> pending = new ArrayDeque<>();
    private final Deque<Place> afterCalls = new ArrayDeque<>();
    private final Deque<Place> doubtful = new ArrayDeque<>();
    private int goal = -1;
    private @Nullable Rule byReturn;
    /** An indirect jump may also be a switch, so this counts only if there is no return. */
    private @Nullable Rule byTailCall;

    PathSearch(Architecture arch, InstructionSet instructions, Bytes code, IntPredicate startsFunction) {
        this.arch = arch;
        this.instructions = instructions;
        this.code = code;
        this.startsFunction = startsFunction;
    }

    /** The rule before the instruction at an offset, from what the code does up to its return. */
    @Nullable
    Rule toReturn(int from, boolean isInCall) {
        PathState state = new PathState(arch);
        if (isInCall) {
            state.call();
        }
        if (!isInCall || !(startsFunction.test(from) || instructions.isLiteral(code, from))) {
            add(from, InstructionSet.ALWAYS, state, pending);
        }
        for (Place place; byReturn == null && (place = next()) != null; ) {
            step(place);
        }
        return byReturn != null ? byReturn : byTailCall;
    }

    /** The state at an offset, from what the code has done since its entry; null if no path leads there. */
    @Nullable
    PathState fromEntry(int entry, int to) {
        goal = to;
        add(entry, InstructionSet.ALWAYS, new PathState(arch), pending);
        for (Place place; (place = next()) != null; ) {
            if (place.at == to) {
                return place.state;
            }
            step(place);
        }
        return null;
    }

    private @Nullable Place next() {
        while (seen.size() < MOST_STEPS && !(pending.isEmpty() && afterCalls.isEmpty() && doubtful.isEmpty())) {
            boolean mayBeData = pending.isEmpty();
            Place place = (!pending.isEmpty() ? pending : !afterCalls.isEmpty() ? afterCalls : doubtful).removeFirst();
            if (seen.add((long) place.at << 4 | place.known)
                    && (!mayBeData || place.at == goal || !instructions.isLiteral(code, place.at))) {
                return place;
            }
        }
        return null;
    }

    private void step(Place place) {
        int at = place.at;
        int condition = code.contains(at, Integer.BYTES) ? instructions.condition(code, at) : InstructionSet.ALWAYS;
        boolean isConditional = condition != InstructionSet.ALWAYS;
        PathState state = isConditional ? new PathState(place.state) : place.state;
        Effect effect = instructions.executeOrStop(code, at, state);
        if (isConditional && place.known != condition && effect.length() > 0) {
            add(at + effect.length(), condition ^ 1, place.state, pending);
        }
        if (isConditional && place.known == (condition ^ 1)) {
            return;
        }
        switch (effect.kind()) {
            case NEXT, PADDING, CONDITIONAL_EXIT -> goOn(at + effect.length(), condition, state, pending);
            case CALL -> {
                state.call();
                goOn(at + effect.length(), InstructionSet.ALWAYS, state, afterCalls);
            }
            case BRANCH -> {
                goOn(at + effect.length(), InstructionSet.ALWAYS, new PathState(state), pending);
                add(at + effect.distance(), InstructionSet.ALWAYS, state, pending);
            }
            case JUMP -> add(at + effect.distance(), InstructionSet.ALWAYS, state, pending);
            case INDIRECT_JUMP -> jumpIndirectly(at, effect.length(), state);
            case RETURN -> byReturn = state.ruleByReturning();
            case STOP -> {}
        }
    }

    private void jumpIndirectly(int at, int length, PathState state) {
        List<Integer> cases = instructions.cases(code, at);
        for (int target : cases) {
            add(target, InstructionSet.ALWAYS, new PathState(state), pending);
        }
        if (cases.isEmpty() && state.hasLeftFrame()) {
            byTailCall = byTailCall != null ? byTailCall : state.ruleByReturning();
        } else if (cases.isEmpty()) {
            // Next comes one of a switch's cases, or, after a tail call, another function with just as empty a frame.
            goOn(at + length, InstructionSet.ALWAYS, state, doubtful);
        }
    }

    /** Code that runs into another function has made a call that never returns. */
    private void goOn(int at, int known, PathState state, Deque<Place> queue) {
        if (at == goal || !state.hasCalled() || !startsFunction.test(at)) {
            add(at, known, state, queue);
        }
    }

    private void add(long at, int known, PathState state, Deque<Place> queue) {
        if (code.contains(at, 1)) {
            queue.add(new Place((int) at, known, state));
        }
    }
}
