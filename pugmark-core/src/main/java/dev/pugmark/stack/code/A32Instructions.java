package dev.pugmark.stack.code;

import static dev.pugmark.stack.code.ArmOperations.FP;
import static dev.pugmark.stack.code.ArmOperations.PC;
import static dev.pugmark.stack.code.ArmOperations.SP;
import static dev.pugmark.stack.code.ArmOperations.bit;
import static dev.pugmark.stack.code.ArmOperations.coprocessor;
import static dev.pugmark.stack.code.ArmOperations.flow;
import static dev.pugmark.stack.code.ArmOperations.index;
import static dev.pugmark.stack.code.ArmOperations.returnTo;
import static dev.pugmark.stack.code.ArmOperations.transfer;
import static dev.pugmark.stack.code.ArmOperations.transferAll;
import static dev.pugmark.stack.code.Values.UNKNOWN;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.isa.A32Decoder;
import dev.pugmark.binary.isa.ArmInstruction;
import dev.pugmark.binary.isa.BranchKind;
import java.util.ArrayList;
import java.util.List;

/** The 4-byte instructions of 32-bit Arm. */
final class A32Instructions implements InstructionSet {
    private static final int MOV_LR_PC = 0x01a0e00f;

    private final ArmInstruction decoded = new ArmInstruction();

    @Override
    public List<Integer> callLengths() {
        return List.of(4, 8);
    }

    @Override
    public int condition(Bytes code, int at) {
        return Math.min(code.i32(at) >>> 28, ALWAYS);
    }

    @Override
    public Effect execute(Bytes code, int at, Registers state) {
        int word = code.i32(at);
        int plain = word & 0x0fffffff;
        if (word == 0 || (word & 0xfff000f0) == 0xe7f000f0) { // data, udf
            return Effect.of(Effect.Kind.STOP, 4);
        } else if (plain == MOV_LR_PC) { // With the jump after it, a call on processors that lack blx.
            return Effect.of(Effect.Kind.CALL, 8);
        } else if (word >>> 28 != 15) {
            apply(word, state);
        } else if ((word & 0x0f100000) == 0x04000000 && (word & 15) != PC) { // vld and vst that write back
            state.forget(word >> 16 & 15);
        }
        A32Decoder.decode(word, at, decoded);
        // Stubs and veneers: bx ip; ldr pc, [ip, #n]; ldr pc, [pc, #-4]; add pc, pc, ip
        if (plain == 0x012fff1c || (plain & 0x0f5ff000) == 0x051cf000 || plain == 0x051ff004 || plain == 0x008ff00c) {
            return Effect.of(Effect.Kind.RETURN, 4);
        } else if ((plain & 0x0e508000) == 0x08108000 && (bit(word, SP) || (word >> 16 & 15) == FP)) { // an APCS frame
            return returnTo(state.get(PC), 4, state);
        } else if (decoded.kind == BranchKind.CONDITIONAL) { // The condition has been dealt with.
            return Effect.branch(true, 4, (int) decoded.target - at);
        }
        return flow(decoded, 4, at, state);
    }

    @Override
    public boolean isLiteral(Bytes code, int at) {
        for (int load = at - 4; load >= Math.max(0, at - ArmOperations.LITERAL_REACH); load -= 4) {
            int word = code.i32(load);
            int distance = (word & 0x0fff0000) == 0x059f0000
                    ? word & 0xfff
                    : (word & 0x0fbf0e00) == 0x0d9f0a00 ? 4 * (word & 0xff) : -1;
            if (distance >= 0 && load + 8 + distance == at) {
                return true;
            }
        }
        return false;
    }

    /** After {@code add pc, pc, rN, lsl #2} come the jump for the default, and one for each case. */
    @Override
    public List<Integer> cases(Bytes code, int at) {
        List<Integer> cases = new ArrayList<>();
        boolean isSwitch = (code.i32(at) & 0x0ffffff0) == 0x008ff100;
        for (int next = at + 8; isSwitch && code.contains(next, 4) && code.i32(next) >>> 24 == 0xea; next += 4) {
            cases.add(next);
        }
        return cases;
    }

    private static void apply(int word, Registers state) {
        switch (word >> 25 & 7) {
            case 0 -> {
                if ((word & 0x90) != 0x90) {
                    calculate(word, (word & 0xff0) == 0 ? state.get(word & 15) : UNKNOWN, state);
                } else if ((word & 0x60) != 0) {
                    transferOtherSize(word, state);
                } else { // multiplications and exclusive accesses
                    state.forget(word >> 12 & 15);
                    state.forget(bit(word, 24) ? PC : word >> 16 & 15);
                }
            }
            case 1 -> calculate(word, Values.constant(Integer.rotateRight(word & 0xff, 2 * (word >> 8 & 15))), state);
            case 2 -> transferOne(word, address(word, word & 0xfff, state), state);
            case 3 -> {
                if (bit(word, 4)) { // media; those that multiply or divide have the result where others have a source
                    state.forget(word >> ((word >> 23 & 3) == 2 ? 16 : 12) & 15);
                } else {
                    transferOne(word, indexedAddress(word, state), state);
                }
            }
            case 4 -> {
                long size = 4L * Integer.bitCount(word & 0xffff);
                long lowest = bit(word, 23) ? (bit(word, 24) ? 4 : 0) : (bit(word, 24) ? 0 : 4) - size;
                long change = !bit(word, 21) ? 0 : bit(word, 23) ? size : -size;
                transferAll(state, word >> 16 & 15, word & 0xffff, lowest, change, bit(word, 20));
            }
            case 5 -> {}
            default -> coprocessor(word, state);
        }
    }

    private static void calculate(int word, long right, Registers state) {
        int target = word >> 12 & 15;
        int source = word >> 16 & 15;
        long left = source == PC ? UNKNOWN : state.get(source);
        switch (word >> 21 & 15) {
            case 2 -> state.set(target, Values.difference(left, right));
            case 4 -> state.set(target, Values.sum(left, right));
            case 13 -> state.set(target, right);
            case 8, 9, 10, 11 -> {
                if ((word & 0x0ffffff0) == 0x012fff10) { // bx
                    state.set(PC, state.get(word & 15));
                } else if ((word & 0x0ff00000) == 0x03000000) { // movw
                    state.set(target, Values.constant(source << 12 | (word & 0xfff)));
                } else if (!bit(word, 20)) { // Not a comparison.
                    state.forget((word & 0x02000090) == 0x80 ? source : target);
                }
            }
            default -> state.forget(target);
        }
    }

    private static void transferOne(int word, long address, Registers state) {
        transfer(state, word >> 12 & 15, bit(word, 22) ? UNKNOWN : address, bit(word, 20));
    }

    private static void transferOtherSize(int word, Registers state) {
        long address =
                bit(word, 22) ? address(word, (word >> 4 & 0xf0) | (word & 15), state) : indexedAddress(word, state);
        int target = word >> 12 & 15;
        if (bit(word, 20)) {
            state.forget(target);
        } else if (bit(word, 6)) { // ldrd, strd
            transfer(state, target, address, !bit(word, 5));
            transfer(state, target | 1, Values.plus(address, 4), !bit(word, 5));
        }
    }

    private static long address(int word, long distance, Registers state) {
        return index(state, word >> 16 & 15, bit(word, 23) ? distance : -distance, bit(word, 24), writesBack(word));
    }

    private static long indexedAddress(int word, Registers state) {
        if (writesBack(word)) {
            state.forget(word >> 16 & 15);
        }
        return UNKNOWN;
    }

    private static boolean writesBack(int word) {
        return !bit(word, 24) || bit(word, 21);
    }
}
