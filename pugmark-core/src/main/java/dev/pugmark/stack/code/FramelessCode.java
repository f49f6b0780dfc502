package dev.pugmark.stack.code;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Isa;
import dev.pugmark.binary.arch.RegisterRule;
import dev.pugmark.binary.arch.Rule;
import java.util.ArrayDeque;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/**
 * Finds the places in generated code where the frame pointer is still, or again, the caller's: prologues, the last
 * instruction, and functions that make no frame. A walk by frame pointer would skip the caller there.
 */
public final class FramelessCode {
    private static final int MOST_STEPS = 200;

    private record Branch(int at, FrameState state) {}

    private FramelessCode() {}

    /**
     * The rule at the first byte of {@code code}. Null unless a way without calls leads from there to a return, or to
     * the making of a frame, and leaves the frame pointer alone.
     */
    public static @Nullable Rule ruleAt(Architecture arch, Bytes code, boolean isReturn) {
        if (code.length() == 0 || (arch.isa() != Isa.X86_64 && arch.isa() != Isa.A64)) {
            return null;
        }
        InstructionSet instructions = InstructionSet.of(arch.isa());
        ArrayDeque<Branch> branches = new ArrayDeque<>();
        branches.push(new Branch(0, new FrameState(arch)));
        BitSet seen = new BitSet();
        for (int steps = 0; !branches.isEmpty(); ) {
            Branch branch = branches.pop();
            FrameState state = branch.state;
            for (int at = branch.at; code.contains(at, 1) && !seen.get(at) && steps++ < MOST_STEPS; ) {
                seen.set(at);
                Effect effect = instructions.executeOrStop(code, at, state);
                long framePointer = state.get(arch.framePointer());
                if (framePointer != Values.atEntry(arch.framePointer())) {
                    // What follows a call that never returns may be the next function's prologue.
                    return isReturn ? null : rule(arch, Values.plus(framePointer, 16), state);
                }
                int target = (int) (at + effect.distance());
                at += effect.length();
                switch (effect.kind()) {
                    case BRANCH -> branches.push(new Branch(target, new FrameState(state)));
                    case JUMP -> at = target;
                    case RETURN -> {
                        long end = Values.plus(state.get(arch.stackPointer()), arch.cfaAtEntry());
                        return isReturn && arch.linkRegister() >= 0 ? null : rule(arch, end, state);
                    }
                    case CALL, STOP, INDIRECT_JUMP -> at = -1;
                    default -> {}
                }
            }
        }
        return null;
    }

    /** {@code end} is the caller's stack pointer. */
    private static @Nullable Rule rule(Architecture arch, long end, FrameState state) {
        int link = arch.linkRegister();
        if (!Values.isBasedOn(end, arch.stackPointer())
                || Values.offset(end) < arch.cfaAtEntry()
                || (link >= 0 && state.get(link) != Values.atEntry(arch.programCounter()))) {
            return null;
        }
        return new Rule(
                RegisterRule.value(arch.stackPointer(), Values.offset(end)),
                link >= 0 ? RegisterRule.value(link, 0) : RegisterRule.saved(RegisterRule.CFA, -8),
                arch.callerStackPointer(),
                RegisterRule.UNCHANGED,
                0);
    }
}
