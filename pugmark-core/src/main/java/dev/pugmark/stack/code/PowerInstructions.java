package dev.pugmark.stack.code;

import static dev.pugmark.stack.code.Values.UNKNOWN;

import dev.pugmark.base.bytes.Bytes;
import java.util.List;

/** 64-bit Power, in either byte order. */
final class PowerInstructions implements InstructionSet {
    private static final int STACK_POINTER = 1;
    private static final int LINK = 32;
    private static final int LINK_SPR_FIELD = 0x100;
    private static final int NOP = 0x60000000;
    private static final int GROUP_ENDING_NOP = 0x60420000;
    /** {@code ld r2,24(r1)}, which the linker puts in place of the nop after a call. */
    private static final int RESTORE_TOC = 0xe8410018;

    private static final int TRAP = 0x7fe00008;

    @Override
    public List<Integer> callLengths() {
        return List.of(4);
    }

    @Override
    public Effect execute(Bytes code, int at, Registers state) {
        int word = code.i32(at);
        int opcode = word >>> 26;
        if (word == NOP || word == GROUP_ENDING_NOP || word == RESTORE_TOC) {
            return Effect.of(Effect.Kind.PADDING, 4);
        } else if (opcode == 0 || word == TRAP) {
            return Effect.of(Effect.Kind.STOP, 4);
        } else if (opcode == 16 || opcode == 18 || opcode == 19) {
            return control(word, state);
        } else if (opcode == 1) { // a prefix
            int suffix = code.i32(at + 4);
            if (suffix >>> 26 == 14 || suffix >>> 26 == 57) { // paddi, pld
                state.forget((suffix >> 21) & 31);
            }
            return Effect.of(Effect.Kind.NEXT, 8);
        } else if (opcode == 31) {
            withRegisters(word, state);
        } else {
            withImmediate(word, state);
        }
        return Effect.of(Effect.Kind.NEXT, 4);
    }

    private static Effect control(int word, Registers state) {
        int opcode = word >>> 26;
        int extended = (word >> 1) & 0x3ff;
        if (opcode == 19 && extended != 16 && extended != 528) { // neither bclr nor bcctr
            return Effect.of(Effect.Kind.NEXT, 4);
        }
        boolean always = opcode == 18 || ((word >> 21) & 0x14) == 0x14;
        long distance = opcode == 18 ? word << 6 >> 6 & ~3 : (short) word & ~3;
        if ((word & 1) != 0) {
            state.forget(LINK);
            boolean onlyReadsAddress = opcode != 19 && distance == 4;
            return Effect.of(onlyReadsAddress ? Effect.Kind.NEXT : Effect.Kind.CALL, 4);
        } else if (opcode != 19) {
            return Effect.branch(always, 4, distance);
        } else if (!always) {
            return Effect.of(Effect.Kind.CONDITIONAL_EXIT, 4);
        }
        return Effect.of(extended == 16 ? Effect.Kind.RETURN : Effect.Kind.INDIRECT_JUMP, 4);
    }

    private static void withImmediate(int word, Registers state) {
        int opcode = word >>> 26;
        int rt = (word >> 21) & 31;
        int ra = (word >> 16) & 31;
        long base = ra == 0 ? Values.constant(0) : state.get(ra);
        long address = Values.plus(base, (short) word & ~3);
        switch (opcode) {
            case 14 -> state.set(rt, Values.plus(base, (short) word)); // addi
            case 15 -> state.set(rt, Values.plus(base, word << 16)); // addis
            case 24 -> { // ori
                long old = state.get(rt);
                state.set(ra, Values.isConstant(old) ? Values.constant(Values.offset(old) | (word & 0xffff)) : UNKNOWN);
            }
            case 58 -> { // ld, ldu, lwa
                boolean readsBackChain = ra == STACK_POINTER && (word & 0xffff) == 0 && base == UNKNOWN;
                state.set(rt, readsBackChain ? state.backChain() : (word & 2) == 0 ? state.load(address) : UNKNOWN);
                updateIf((word & 3) == 1, ra, address, state);
            }
            case 62 -> { // std, stdu
                state.store(address, state.get(rt));
                updateIf((word & 3) == 1, ra, address, state);
            }
            case 7, 8, 12, 13, 32, 34, 40, 42 -> state.forget(rt);
            case 20, 21, 23, 25, 26, 27, 28, 29, 30, 37, 39, 45, 49, 51, 53, 55 -> state.forget(ra);
            case 33, 35, 41, 43 -> {
                state.forget(rt);
                state.forget(ra);
            }
            default -> {}
        }
    }

    private static void withRegisters(int word, Registers state) {
        int extended = (word >> 1) & 0x3ff;
        int rt = (word >> 21) & 31;
        int ra = (word >> 16) & 31;
        int rb = (word >> 11) & 31;
        boolean namesLink = ((word >> 11) & 0x3ff) == LINK_SPR_FIELD;
        switch (extended) {
            case 444 -> state.set(ra, rt == rb ? state.get(rt) : UNKNOWN); // or, mr
            case 339 -> state.set(rt, namesLink ? state.get(LINK) : UNKNOWN); // mfspr
            case 467 -> updateIf(namesLink, LINK, state.get(rt), state); // mtspr
            case 266 -> state.set(rt, Values.sum(state.get(ra), state.get(rb))); // add
            case 181 -> { // stdux
                long address = Values.sum(state.get(ra), state.get(rb));
                state.store(address, state.get(rt));
                state.set(ra, address);
            }
            // Logic, shifts and moves from vector registers write their second operand.
            case 24, 26, 27, 28, 51, 58, 60, 115, 122, 124, 284, 307, 316, 378, 412, 476, 506, 508 -> state.forget(ra);
            case 536, 538, 539, 570, 792, 794, 824, 826, 827, 890, 891, 922, 954, 986 -> state.forget(ra);
            case 19, 20, 21, 23, 53, 55, 84, 87, 119, 279, 341, 343, 532, 534, 790 -> state.forget(rt); // loads
            default -> {
                if ((extended & 0x1c) == 8 || (extended & 31) == 15) { // arithmetic, isel
                    state.forget(rt);
                }
            }
        }
    }

    private static void updateIf(boolean condition, int register, long value, Registers state) {
        if (condition) {
            state.set(register, value);
        }
    }
}
