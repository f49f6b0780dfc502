package dev.pugmark.stack.code;

import dev.pugmark.binary.isa.ArmInstruction;
import dev.pugmark.binary.isa.BranchKind;

/** What A32 and Thumb have in common. An instruction that writes the PC leaves the value in that register. */
final class ArmOperations {
    /** How far an instruction can load from the PC. */
    static final int LITERAL_REACH = 4096 + 8;

    static final int FP = 11;
    static final int SP = 13;
    static final int LR = 14;
    static final int PC = 15;

    private ArmOperations() {}

    /** The address of an access, with the base register written back if it is to be. */
    static long index(Registers state, int base, long offset, boolean addsFirst, boolean writesBack) {
        long old = base == PC ? Values.UNKNOWN : state.get(base);
        if (writesBack) {
            state.set(base, Values.plus(old, offset));
        }
        return addsFirst ? Values.plus(old, offset) : old;
    }

    static void transfer(Registers state, int register, long address, boolean isLoad) {
        if (isLoad) {
            state.set(register, state.load(address));
        } else {
            state.store(address, state.get(register));
        }
    }

    /** LDM and STM. {@code lowest} is the distance of the lowest word from the base, and {@code change} is added to that. */
    static void transferAll(Registers state, int base, int list, long lowest, long change, boolean isLoad) {
        long address = Values.plus(state.get(base), lowest);
        state.set(base, Values.plus(state.get(base), change));
        for (int left = list; left != 0; left &= left - 1) {
            transfer(state, Integer.numberOfTrailingZeros(left), address, isLoad);
            address = Values.plus(address, Integer.BYTES);
        }
    }

    /** Floating point too. Both sets encode the low 28 bits alike. */
    static void coprocessor(int word, Registers state) {
        int base = word >> 16 & 15;
        int target = word >> 12 & 15;
        if ((word & 0x0ff00000) == 0x0c500000) { // mrrc, vmov to two registers
            state.forget(base);
            state.forget(target);
        } else if ((word & 0x0e200000) == 0x0c200000) { // vpush, vpop and others that write back
            state.set(base, Values.plus(state.get(base), (bit(word, 23) ? 4L : -4L) * (word & 0xff)));
        } else if ((word & 0x0f100010) == 0x0e100010) { // mrc, vmov to a register
            state.forget(target);
        }
    }

    /** A return, and a jump that is sure to be a tail call, leave the return address in the link register. */
    static Effect flow(ArmInstruction decoded, int length, int at, Registers state) {
        return switch (decoded.kind) {
            case CONDITIONAL, JUMP -> Effect.branch(decoded.kind == BranchKind.JUMP, length, (int) decoded.target - at);
            case CALL, INDIRECT_CALL -> Effect.of(Effect.Kind.CALL, length);
            case RETURN -> returnTo(state.get(PC), length, state);
            case INDIRECT_JUMP -> Effect.of(Effect.Kind.INDIRECT_JUMP, length);
            case FAR_JUMP, FAR_RETURN -> Effect.of(Effect.Kind.STOP, length);
            case FAR_CALL, NONE -> Effect.of(Effect.Kind.NEXT, length);
        };
    }

    static Effect returnTo(long address, int length, Registers state) {
        state.set(LR, address);
        return Effect.of(Effect.Kind.RETURN, length);
    }

    static boolean bit(int word, int index) {
        return (word >> index & 1) != 0;
    }
}
