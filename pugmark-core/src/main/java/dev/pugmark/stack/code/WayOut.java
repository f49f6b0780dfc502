package dev.pugmark.stack.code;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Architecture;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Where the caller is, found by following generated code forward from an instruction. It suits code whose start is
 * not known, and whose frames end in the caller's frame pointer and the return address.
 *
 * @param base the stack or frame pointer, from which the caller's stack pointer lies {@code offset} away
 * @param keepsFramePointer whether the caller's frame pointer is in its register, and not at the frame's end
 * @param keepsLink whether the return address is in the link register, and not at the frame's end
 */
public record WayOut(int base, long offset, boolean keepsFramePointer, boolean keepsLink) {
    /** Longer than any prologue, and than any stretch that saves and restores all registers. */
    private static final int STEPS_TO_REST = 160;

    /** Nor is an epilogue longer, which the last steps may run into. */
    private static final int STEPS_OF_A_PROLOGUE = 16;

    private static final int STEPS_TO_RETURN = 4000;

    private record Branch(int at, FrameState state, boolean isReloaded) {}

    /** For code that has no fixed frame. Null if no way to a return shows where the caller is. */
    public static @Nullable WayOut toReturn(Architecture arch, Bytes code, int from) {
        InstructionSet instructions = InstructionSet.of(arch.isa());
        ArrayDeque<Branch> branches = new ArrayDeque<>();
        branches.push(new Branch(from, new FrameState(arch), false));
        int framePointer = arch.framePointer();
        BitSet seen = new BitSet();
        for (int steps = 0; !branches.isEmpty(); ) {
            Branch branch = branches.pop();
            FrameState state = branch.state;
            boolean isReloaded = branch.isReloaded;
            for (int at = branch.at; code.contains(at, 1) && !seen.get(at) && steps++ < STEPS_TO_RETURN; ) {
                seen.set(at);
                long before = state.get(framePointer);
                Effect effect = instructions.executeOrStop(code, at, state);
                long after = state.get(framePointer);
                if (after != before) {
                    isReloaded =
                            !Values.isBasedOn(after, framePointer) && !Values.isBasedOn(after, arch.stackPointer());
                    // Code that restores all registers loads the value that it had, and then leaves the frame by it.
                    state.set(framePointer, isReloaded ? before : after);
                }
                int target = (int) (at + effect.distance());
                at += effect.length();
                switch (effect.kind()) {
                    case CALL -> state.call();
                    case BRANCH -> branches.push(new Branch(target, new FrameState(state), isReloaded));
                    case JUMP -> at = target;
                    case RETURN -> {
                        if (isReloaded) {
                            state.forget(framePointer);
                        }
                        WayOut way = atExit(arch, state);
                        if (way != null) {
                            return way;
                        }
                        at = -1;
                    }
                    case STOP, INDIRECT_JUMP -> at = -1;
                    default -> {}
                }
            }
        }
        return null;
    }

    /**
     * For code whose frame has a fixed size but for short stretches: its prologue, its epilogues, and where it saves
     * registers. Null if the stack pointer is lost on the way.
     *
     * @param isAtRest whether the frame is known to have that size when a call returns to an offset
     * @param isOutside whether a jump to an offset leaves the function
     */
    public static @Nullable WayOut toRest(
            Architecture arch, Bytes code, int from, int frameSize, IntPredicate isAtRest, IntPredicate isOutside) {
        InstructionSet instructions = InstructionSet.of(arch.isa());
        FrameState state = new FrameState(arch);
        int at = from;
        long highest = Values.UNKNOWN;
        for (int steps = 0; steps < STEPS_TO_REST && code.contains(at, 1); steps++) {
            Effect effect = instructions.executeOrStop(code, at, state);
            Effect.Kind kind = effect.kind();
            at += (int) (kind == Effect.Kind.JUMP ? effect.distance() : effect.length());
            if (kind == Effect.Kind.RETURN || (kind == Effect.Kind.JUMP && isOutside.test(at))) {
                return atExit(arch, state);
            } else if (kind == Effect.Kind.STOP
                    || kind == Effect.Kind.INDIRECT_JUMP
                    || (kind == Effect.Kind.CALL && isAtRest.test(at))) {
                highest = Values.UNKNOWN;
                break;
            }
            // The way may end in the middle of another stretch with something pushed, or go round one in a loop.
            long now = state.get(arch.stackPointer());
            if (steps > STEPS_OF_A_PROLOGUE
                    && steps < STEPS_TO_REST - STEPS_OF_A_PROLOGUE
                    && Values.isBasedOn(now, arch.stackPointer())
                    && (highest == Values.UNKNOWN || Values.offset(now) > Values.offset(highest))) {
                highest = now;
            }
        }
        long end = Values.plus(highest != Values.UNKNOWN ? highest : state.get(arch.stackPointer()), frameSize);
        return of(arch, end, state.load(Values.plus(end, -16)), state.load(Values.plus(end, -8)));
    }

    private static @Nullable WayOut atExit(Architecture arch, FrameState state) {
        return of(
                arch,
                Values.plus(state.get(arch.stackPointer()), arch.cfaAtEntry()),
                state.get(arch.framePointer()),
                arch.linkRegister() < 0 ? Values.UNKNOWN : state.get(arch.linkRegister()));
    }

    /** {@code framePointer} and {@code link} are what the caller will get, in terms of the present registers. */
    private static @Nullable WayOut of(Architecture arch, long end, long framePointer, long link) {
        int base = Values.isBasedOn(end, arch.stackPointer()) ? arch.stackPointer() : arch.framePointer();
        return !Values.isBasedOn(end, base)
                ? null
                : new WayOut(
                        base,
                        Values.offset(end),
                        framePointer == Values.atEntry(arch.framePointer()),
                        arch.linkRegister() >= 0 && link == Values.atEntry(arch.programCounter()));
    }
}
