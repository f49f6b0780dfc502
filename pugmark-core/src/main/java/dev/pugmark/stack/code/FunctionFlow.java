package dev.pugmark.stack.code;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Architecture;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The state of the frame at every instruction of one function, found by following all paths from its entry. A function
 * that breaks the calling convention, such as a cold part split from another, gets no rules at all.
 */
final class FunctionFlow {
    /** An edge from a call to a branch target, which may not exist: the callee may never return. */
    private record DoubtfulEdge(int target, FrameState state) {}

    private final Architecture arch;
    private final InstructionSet instructions;
    private final Bytes code;
    private final LongPredicate isInsideAnotherFunction;
    private final BitSet blockStarts = new BitSet();
    private final BitSet meaningful = new BitSet();
    private final BitSet reached = new BitSet();
    private final BitSet pending = new BitSet();
    private final Map<Integer, FrameState> states = new HashMap<>();
    private final Deque<DoubtfulEdge> doubtful = new ArrayDeque<>();
    private final Map<Integer, FrameState> indirectJumps = new TreeMap<>();
    private boolean isUnconventional;
    private boolean hasContradiction;
    private boolean hasExit;
    private boolean calls;
    /** If the code never leaves, either, it is likely a cold part that runs in another function's frame. */
    private boolean callsOrTrapsWithoutFrame;

    /** The predicate is given the offset, from the start of {@code code}, of a jump's target outside it. */
    FunctionFlow(Architecture arch, InstructionSet instructions, Bytes code, LongPredicate isInsideAnotherFunction) {
        this.arch = arch;
        this.instructions = instructions;
        this.code = code;
        this.isInsideAnotherFunction = isInsideAnotherFunction;
        findBlocks();
        followFromEntry();
        if (!isUnconventional && !indirectJumps.isEmpty() && !followJumpTables()) {
            followFromEntry();
        }
        isUnconventional |= callsOrTrapsWithoutFrame && !hasExit;
    }

    /** The rule before the instruction that holds this offset. */
    @Nullable
    CodeRule ruleAt(int offset) {
        int at = blockStarts.previousSetBit(offset);
        FrameState start = states.get(at);
        if (isUnconventional || start == null || !reached.get(offset)) {
            return null;
        }
        FrameState state = new FrameState(start);
        while (true) {
            FrameState after = new FrameState(state);
            Effect effect = execute(at, after);
            at += effect.length();
            if (at > offset || effect.length() == 0) {
                return state.rule();
            }
            if (effect.kind() == Effect.Kind.CALL) {
                after.call();
            }
            state = after;
        }
    }

    private void findBlocks() {
        FrameState scratch = new FrameState(arch);
        blockStarts.set(0);
        int at = 0;
        while (at < code.length()) {
            Effect effect = execute(at, scratch);
            if (effect.length() == 0) {
                return;
            }
            if (effect.distance() != 0 && code.contains(at + effect.distance(), 1)) {
                blockStarts.set((int) (at + effect.distance()));
            }
            meaningful.set(at, effect.kind() != Effect.Kind.PADDING);
            at += effect.length();
        }
    }

    private void followFromEntry() {
        states.clear();
        reached.clear();
        isUnconventional = false;
        flowTo(0, new FrameState(arch));
        settle();
    }

    /** Takes code that no direct branch reaches for the cases of a switch. Tells whether all stayed consistent. */
    private boolean followJumpTables() {
        FrameState atSwitch = stateAtSwitches();
        if (atSwitch == null) {
            return true;
        }
        hasContradiction = false;
        for (int at = meaningful.nextSetBit(0); at >= 0; at = meaningful.nextSetBit(at + 1)) {
            if (!reached.get(at)) {
                flowTo(at, atSwitch);
                settle();
            }
        }
        return !isUnconventional && !hasContradiction;
    }

    /** A jump without a frame may be a tail call, and then what is left over may be an exception's landing pad. */
    private @Nullable FrameState stateAtSwitches() {
        boolean anyHasFrame = false;
        for (FrameState jump : indirectJumps.values()) {
            anyHasFrame |= !jump.hasNoFrame();
        }
        FrameState common = null;
        for (FrameState jump : indirectJumps.values()) {
            if (jump.hasNoFrame() && (anyHasFrame || calls)) {
                continue;
            }
            if (common == null) {
                common = new FrameState(jump);
            }
            common.intersect(jump);
        }
        return common;
    }

    /** Ends because a state changes only by losing knowledge, of which it has little. */
    private void settle() {
        while (!pending.isEmpty() || !doubtful.isEmpty()) {
            int block = pending.nextSetBit(0);
            if (block >= 0) {
                pending.clear(block);
                runBlock(block);
                continue;
            }
            DoubtfulEdge edge = doubtful.removeFirst();
            FrameState known = states.get(edge.target);
            if (known == null || canMerge(known, edge.state)) {
                flowTo(edge.target, edge.state);
            }
        }
    }

    private static boolean canMerge(FrameState known, FrameState arriving) {
        FrameState merged = new FrameState(known);
        merged.intersect(arriving);
        return !known.contradicts(arriving) && (merged.rule() != null || known.rule() == null);
    }

    private void runBlock(int start) {
        FrameState state = new FrameState(requireNonNull(states.get(start)));
        boolean followsCall = false;
        int at = start;
        do {
            Effect effect = execute(at, state);
            reached.set(at, at + effect.length());
            if (!follow(at, effect, state)) {
                return;
            }
            followsCall = effect.kind() == Effect.Kind.CALL || (followsCall && effect.kind() == Effect.Kind.PADDING);
            at += effect.length();
        } while (at < code.length() && !blockStarts.get(at));
        if (at < code.length()) {
            if (followsCall) {
                doubtful.add(new DoubtfulEdge(at, state));
            } else {
                flowTo(at, state);
            }
        }
    }

    /** Tells whether control may go on to the next instruction. */
    private boolean follow(int at, Effect effect, FrameState state) {
        isUnconventional |= state.isAboveEntry();
        switch (effect.kind()) {
            case CALL -> {
                isUnconventional |= !state.hasSavedReturnAddress();
                calls = true;
                callsOrTrapsWithoutFrame |= state.hasNoFrame();
                state.call();
            }
            case BRANCH, JUMP -> branch(at + effect.distance(), state);
            case INDIRECT_JUMP -> {
                hasExit |= state.hasNoFrame();
                indirectJumps.put(at, state);
            }
            case RETURN -> {
                isUnconventional |= state.knowsStackPointer() && !state.hasNoFrame();
                hasExit = true;
            }
            case CONDITIONAL_EXIT -> hasExit = true;
            case STOP -> callsOrTrapsWithoutFrame |= state.hasNoFrame();
            case NEXT, PADDING -> {}
        }
        return switch (effect.kind()) {
            case NEXT, PADDING, CALL, BRANCH, CONDITIONAL_EXIT -> true;
            case JUMP, INDIRECT_JUMP, RETURN, STOP -> false;
        };
    }

    private void branch(long target, FrameState state) {
        if (code.contains(target, 1)) {
            flowTo((int) target, state);
        } else if (state.hasNoFrame()) {
            hasExit = true;
            isUnconventional |= isInsideAnotherFunction.test(target);
        }
    }

    private void flowTo(int target, FrameState state) {
        blockStarts.set(target);
        FrameState known = states.get(target);
        if (known == null) {
            states.put(target, new FrameState(state));
            pending.set(target);
        } else {
            hasContradiction |= known.contradicts(state);
            if (known.intersect(state)) {
                pending.set(target);
            }
        }
    }

    private Effect execute(int at, FrameState state) {
        return instructions.executeOrStop(code, at, state);
    }
}
