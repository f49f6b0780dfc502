package dev.pugmark.stack.code;

import static dev.pugmark.stack.code.Values.UNKNOWN;

import dev.pugmark.base.bytes.Bytes;
import java.nio.ByteOrder;
import java.util.List;

/** A64. Register 31 is the stack pointer in addresses and in some arithmetic, and zero elsewhere. */
final class Arm64Instructions implements InstructionSet {
    private static final int NOP = 0xd503201f;
    private static final int POST_INDEX = 1;
    private static final int PRE_INDEX = 3;

    @Override
    public List<Integer> callLengths() {
        return List.of(4);
    }

    @Override
    public Effect execute(Bytes code, int at, Registers state) {
        int stored = code.i32(at);
        int word = code.order() == ByteOrder.BIG_ENDIAN ? Integer.reverseBytes(stored) : stored;
        if ((word & 0x1c000000) == 0x14000000) {
            return control(word, state);
        } else if (word >>> 16 == 0) { // udf
            return Effect.of(word == 0 ? Effect.Kind.PADDING : Effect.Kind.STOP, 4);
        } else if ((word & 0x0a000000) == 0x08000000) {
            loadOrStore(word, state);
        } else if ((word & 0x1c000000) == 0x10000000) {
            withImmediate(word, state);
        } else if ((word & 0x0e000000) == 0x0a000000) {
            withRegisters(word, state);
        } else if ((word & 0xffa0f000) == 0x04205000) { // addvl, addpl
            state.forget(word & 31);
        }
        return Effect.of(Effect.Kind.NEXT, 4);
    }

    private static Effect control(int word, Registers state) {
        if ((word & 0x7c000000) == 0x14000000) { // b, bl
            return word < 0 ? Effect.of(Effect.Kind.CALL, 4) : Effect.branch(true, 4, word << 6 >> 4);
        } else if (word >>> 24 == 0x54 || (word & 0x7e000000) == 0x34000000) { // b.cond, cbz
            return Effect.branch(false, 4, (word << 8 >> 13) * 4L);
        } else if ((word & 0x7e000000) == 0x36000000) { // tbz
            return Effect.branch(false, 4, (word << 13 >> 18) * 4L);
        } else if ((word & 0xfe000000) == 0xd6000000) {
            return Effect.of(
                    switch ((word >> 21) & 7) {
                        case 0 -> Effect.Kind.INDIRECT_JUMP;
                        case 1 -> Effect.Kind.CALL;
                        case 2 -> Effect.Kind.RETURN;
                        default -> Effect.Kind.STOP;
                    },
                    4);
        } else if ((word & 0xffe00000) == 0xd4200000) { // brk
            return Effect.of(Effect.Kind.STOP, 4);
        } else if ((word & 0xfff00000) == 0xd5300000) { // mrs
            setGeneral(state, word & 31, UNKNOWN);
        }
        return Effect.of(word == NOP ? Effect.Kind.PADDING : Effect.Kind.NEXT, 4);
    }

    private static void withImmediate(int word, Registers state) {
        int target = word & 31;
        long wide = (long) ((word >> 5) & 0xffff) << (16 * ((word >> 21) & 3));
        if ((word & 0xbf800000) == 0x91000000) { // add, sub
            long amount = (long) ((word >> 10) & 0xfff) << (12 * ((word >> 22) & 1));
            state.set(target, Values.plus(state.get((word >> 5) & 31), bit(word, 30) ? -amount : amount));
        } else if ((word & 0x7f800000) == 0x52800000) { // movz
            setGeneral(state, target, Values.constant(wide));
        } else if ((word & 0x7f800000) == 0x72800000 && Values.isConstant(state.get(target))) { // movk
            long kept = Values.offset(state.get(target)) & ~(0xffffL << (16 * ((word >> 21) & 3)));
            setGeneral(state, target, Values.constant(kept | wide));
        } else if ((word & 0x1f800000) == 0x12000000 && ((word >> 29) & 3) != 3) { // and, orr and eor may write sp
            state.forget(target);
        } else {
            setGeneral(state, target, UNKNOWN);
        }
    }

    private static void withRegisters(int word, Registers state) {
        int target = word & 31;
        long right = getGeneral(state, (word >> 16) & 31);
        if ((word & 0xffe0ffe0) == 0xaa0003e0) { // mov
            setGeneral(state, target, right);
        } else if ((word & 0xbfe00000) == 0x8b200000) { // add, sub (extended register)
            long left = (word & 0xfc00) == 0x6000 ? state.get((word >> 5) & 31) : UNKNOWN;
            state.set(target, bit(word, 30) ? Values.difference(left, right) : Values.sum(left, right));
        } else {
            setGeneral(state, target, UNKNOWN);
        }
    }

    private static void loadOrStore(int word, Registers state) {
        boolean isGeneral = !bit(word, 26);
        int size = word >>> 30;
        if ((word & 0x3a000000) == 0x28000000) { // pair
            int scale = isGeneral ? (size == 2 ? 8 : size == 1 && !bit(word, 22) ? 16 : 4) : 4 << size;
            long address = index(word, (word << 10 >> 25) * (long) scale, (word >> 23) & 3, state);
            if (isGeneral) {
                transfer(state, word & 31, address, bit(word, 22), size == 2);
                transfer(state, (word >> 10) & 31, Values.plus(address, 8), bit(word, 22), size == 2);
            }
        } else if ((word & 0x3a000000) == 0x38000000) {
            long address = UNKNOWN;
            if (bit(word, 24)) {
                address = index(word, (long) ((word >> 10) & 0xfff) << size, 0, state);
            } else if (!bit(word, 21)) {
                address = index(word, word << 11 >> 23, (word >> 10) & 3, state);
            }
            if (isGeneral) {
                transfer(state, word & 31, address, ((word >> 22) & 3) != 0, size == 3 && !bit(word, 23));
            }
        } else if ((word & 0xbe800000) == 0x0c800000) { // structures, post-indexed
            state.forget((word >> 5) & 31);
        } else if (isGeneral && (bit(word, 22) || (word & 0x3b000000) == 0x18000000)) { // exclusive, literal
            setGeneral(state, word & 31, UNKNOWN);
        }
    }

    /** Returns the address, and writes the base register back if the mode says so. */
    private static long index(int word, long offset, int mode, Registers state) {
        int base = (word >> 5) & 31;
        long old = state.get(base);
        if (mode == POST_INDEX || mode == PRE_INDEX) {
            state.set(base, Values.plus(old, offset));
        }
        return mode == POST_INDEX ? old : Values.plus(old, offset);
    }

    private static void transfer(Registers state, int register, long address, boolean isLoad, boolean isWhole) {
        if (isLoad) {
            setGeneral(state, register, isWhole ? state.load(address) : UNKNOWN);
        } else if (isWhole) {
            state.store(address, getGeneral(state, register));
        }
    }

    private static long getGeneral(Registers state, int register) {
        return register == 31 ? Values.constant(0) : state.get(register);
    }

    private static void setGeneral(Registers state, int register, long value) {
        if (register != 31) {
            state.set(register, value);
        }
    }

    private static boolean bit(int word, int index) {
        return (word >> index & 1) != 0;
    }
}
