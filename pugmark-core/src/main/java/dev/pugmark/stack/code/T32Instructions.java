package dev.pugmark.stack.code;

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
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.isa.ArmInstruction;
import dev.pugmark.binary.isa.T32Decoder;
import java.util.ArrayList;
import java.util.List;

/** Thumb, with the wide instructions of Thumb-2. */
final class T32Instructions implements InstructionSet {
    /** From an IT to the last of the four instructions that it can govern. */
    private static final int IT_REACH = 14;

    private static final int COMPARISON_REACH = 16;

    private final ArmInstruction decoded = new ArmInstruction();

    @Override
    public List<Integer> callLengths() {
        return List.of(4, 2);
    }

    @Override
    public int frameBase(Architecture arch) {
        return 7;
    }

    @Override
    public int condition(Bytes code, int at) {
        for (int it = at - 2; it >= Math.max(0, at - IT_REACH); it -= 2) {
            int half = code.u16(it);
            // The second half of a wide jump can look like an IT.
            if (half >> 8 == 0xbf && (half & 15) != 0 && (it == 0 || code.u16(it - 2) >> 11 != 0b11110)) {
                int conditions = half & 0xff;
                int next = it + 2;
                for (; next < at && (conditions & 7) != 0; next += T32Decoder.length(code.u16(next))) {
                    conditions = (conditions & 0xe0) | (conditions << 1 & 0x1f);
                }
                if (next == at) {
                    return Math.min(conditions >> 4, ALWAYS);
                }
            }
        }
        return ALWAYS;
    }

    @Override
    public Effect execute(Bytes code, int at, Registers state) {
        int first = code.u16(at);
        int length = T32Decoder.length(first);
        int second = length == 4 ? code.u16(at + 2) : 0;
        if (first == 0 || first >> 8 == 0xde || first >> 8 == 0xbe) { // data, udf, bkpt
            return Effect.of(Effect.Kind.STOP, length);
        } else if (first == 0x4778 || first == 0x4760) { // Veneers: bx pc; bx ip
            return Effect.of(Effect.Kind.RETURN, length);
        } else if ((first & 0xffc7) == 0x4700 && followsPop(code, at, first >> 3 & 7)) { // Thumb-1 cannot pop lr.
            return returnTo(state.get(first >> 3 & 7), length, state);
        } else if (length == 4) {
            applyWide(first, second, state);
        } else if (first >> 11 == 0b01001) { // ldr from a literal pool
            int literal = ((at + 4) & -4) + 4 * (first & 0xff);
            state.set(first >> 8 & 7, code.contains(literal, 4) ? Values.constant(code.i32(literal)) : UNKNOWN);
        } else {
            applyNarrow(first, state);
        }
        T32Decoder.decode(first, second, at, decoded);
        return flow(decoded, length, at, state);
    }

    /** A {@code nop} may align it. */
    @Override
    public boolean isLiteral(Bytes code, int at) {
        int literal = code.contains(at, 2) && code.u16(at) == 0xbf00 ? (at + 2) & -4 : at;
        for (int load = at - 4; literal % 4 == 0 && load >= Math.max(2, at - ArmOperations.LITERAL_REACH); load -= 2) {
            int first = code.u16(load);
            int distance = -1;
            if (first >> 11 == 0b01001 && T32Decoder.length(code.u16(load - 2)) == 2) {
                distance = 4 * (first & 0xff);
            } else if (first == 0xf8df || (first & 0xffbf) == 0xed9f) { // ldr.w, vldr
                distance = first == 0xf8df ? code.u16(load + 2) & 0xfff : 4 * (code.u16(load + 2) & 0xff);
            } else if (first >> 11 == 0b01001 && code.u16(load - 2) >> 11 == 0x1f) { // after the second half of a bl
                distance = load >= 4 && code.u16(load - 4) >> 11 == 0x1e ? 4 * (first & 0xff) : -1;
            }
            if (distance >= 0 && ((load + 4) & -4) + distance == literal) {
                return true;
            }
        }
        return false;
    }

    /** Perhaps with {@code add sp} between, for the arguments that the function pushed. */
    private static boolean followsPop(Bytes code, int at, int register) {
        int pop = at >= 4 && code.u16(at - 2) >> 7 == 0xb000 >> 7 ? at - 4 : at - 2;
        return pop >= 0 && code.u16(pop) == (0xbc00 | 1 << register);
    }

    /** The table of a {@code tbb} or {@code tbh} is as long as the comparison before it allows. */
    @Override
    public List<Integer> cases(Bytes code, int at) {
        List<Integer> cases = new ArrayList<>();
        int size = code.u16(at) == 0xe8df ? 1 + (code.u16(at + 2) >> 4 & 1) : 0;
        int count = 1;
        for (int before = at - 4; size > 0 && count == 1 && before >= Math.max(0, at - COMPARISON_REACH); before -= 2) {
            int index = code.u16(at + 2) & 15;
            if (index < 8 && code.u16(before) >> 8 == (0x28 | index)) {
                count += code.u16(before) & 0xff;
            } else if (code.u16(before) == (0xf1b0 | index) && code.u16(before + 2) >> 8 == 0x0f) {
                count += code.u16(before + 2) & 0xff;
            }
        }
        for (int entry = at + 4, end = Math.min(code.length(), entry + count * size);
                size > 0 && entry + size <= end;
                entry += size) {
            int target = at + 4 + 2 * (int) code.unsigned(entry, size);
            if (target <= entry) {
                break;
            }
            cases.add(target);
            end = Math.min(end, target);
        }
        return cases;
    }

    private static void applyNarrow(int half, Registers state) {
        int low = half & 7;
        int middle = half >> 3 & 7;
        int high = half >> 8 & 7;
        int small = half & 0xff;
        switch (half >> 11) {
            case 0 -> state.set(low, shifted(state.get(middle), half >> 6 & 31)); // lsls
            case 1, 2, 0b01111, 0b10001 -> state.forget(low); // other shifts, ldrb, ldrh
            case 3 -> {
                long right = bit(half, 10) ? Values.constant(half >> 6 & 7) : state.get(half >> 6 & 7);
                state.set(
                        low,
                        bit(half, 9)
                                ? Values.difference(state.get(middle), right)
                                : Values.sum(state.get(middle), right));
            }
            case 4 -> state.set(high, Values.constant(small));
            case 6, 7 -> state.set(high, Values.plus(state.get(high), bit(half, 11) ? -small : small));
            case 0b01000 -> betweenRegisters(half, state);
            case 0b01010, 0b01011 -> state.forget(half >= 0x5600 ? low : PC); // with an index register
            case 0b01100, 0b01101 ->
                transfer(state, low, Values.plus(state.get(middle), 4L * (half >> 6 & 31)), bit(half, 11));
            case 0b10010, 0b10011 -> transfer(state, high, Values.plus(state.get(SP), 4L * small), bit(half, 11));
            case 0b10100 -> state.forget(high); // adr
            case 0b10101 -> state.set(high, Values.plus(state.get(SP), 4L * small));
            case 0b10110, 0b10111 -> miscellaneous(half, state);
            case 0b11000, 0b11001 -> transferAll(state, high, small, 0, 4L * Integer.bitCount(small), bit(half, 11));
            default -> {}
        }
    }

    private static long shifted(long value, int places) {
        return places == 0
                ? value
                : Values.isConstant(value) ? Values.constant((int) Values.offset(value) << places) : UNKNOWN;
    }

    private static void betweenRegisters(int half, Registers state) {
        int target = (half >> 4 & 8) | (half & 7);
        int source = half >> 3 & 15;
        long value = source == PC ? UNKNOWN : state.get(source);
        switch (half >> 8) {
            case 0x44 ->
                state.set(
                        target,
                        Values.isConstant(value)
                                ? Values.sum(state.get(target), value)
                                : Values.sum(value, state.get(target)));
            case 0x45 -> {} // cmp
            case 0x46 -> state.set(target, value);
            case 0x47 -> state.set(PC, value);
            default -> {
                int operation = half >> 6 & 15;
                if (operation != 8 && operation != 10 && operation != 11) { // tst, cmp, cmn
                    state.forget(half & 7);
                }
            }
        }
    }

    private static void miscellaneous(int half, Registers state) {
        long size = 4L * Integer.bitCount(half & 0x1ff);
        switch (half >> 8 & 15) {
            case 0 -> state.set(SP, Values.plus(state.get(SP), (bit(half, 7) ? -4L : 4L) * (half & 0x7f)));
            case 2, 10 -> state.forget(half & 7);
            case 4, 5 -> transferAll(state, SP, (half & 0xff) | (half & 0x100) << 6, -size, -size, false);
            case 12, 13 -> transferAll(state, SP, (half & 0xff) | (half & 0x100) << 7, 0, size, true);
            default -> {}
        }
    }

    private static void applyWide(int first, int second, Registers state) {
        switch (first >> 9) {
            case 0x74 -> transferSeveral(first, second, state);
            case 0x75 -> calculate(first, second, (second & 0x70f0) == 0 ? state.get(second & 15) : UNKNOWN, state);
            case 0x76, 0x77 -> coprocessor(first << 16 | second, state);
            case 0x78, 0x79, 0x7a, 0x7b -> {
                if (!bit(second, 15)) {
                    withImmediate(first, second, state);
                }
            }
            case 0x7c -> transferOne(first, second, state);
            case 0x7d -> { // shifts by a register, media, multiplications; the long ones have two results
                state.forget(second >> 8 & 15);
                state.forget(first >= 0xfb80 ? second >> 12 : PC);
            }
            default -> {}
        }
    }

    private static void transferSeveral(int first, int second, Registers state) {
        boolean isLoad = bit(first, 4);
        if (!bit(first, 6)) { // ldm, stm
            long size = 4L * Integer.bitCount(second);
            long change = bit(first, 7) ? size : -size;
            transferAll(state, first & 15, second, Math.min(0, change), bit(first, 5) ? change : 0, isLoad);
        } else if (bit(first, 8) || bit(first, 5)) { // ldrd, strd
            long address = index(
                    state, first & 15, (bit(first, 7) ? 4L : -4L) * (second & 0xff), bit(first, 8), bit(first, 5));
            transfer(state, second >> 12, address, isLoad);
            transfer(state, second >> 8 & 15, Values.plus(address, 4), isLoad);
        } else { // exclusive accesses, table jumps
            state.forget(isLoad ? second >> 12 : bit(first, 7) ? second & 15 : second >> 8 & 15);
        }
    }

    private static void transferOne(int first, int second, Registers state) {
        int base = first & 15;
        if (bit(first, 8) && !bit(first, 4)) { // vld and vst, which may write back
            state.forget((second & 15) == PC ? PC : base);
            return;
        }
        long address = UNKNOWN;
        if (bit(first, 7) || base == PC) {
            address = index(state, base, second & 0xfff, true, false);
        } else if (bit(second, 11)) {
            address =
                    index(state, base, (bit(second, 9) ? 1L : -1L) * (second & 0xff), bit(second, 10), bit(second, 8));
        }
        transfer(state, second >> 12, bit(first, 6) ? address : UNKNOWN, bit(first, 4));
    }

    private static void withImmediate(int first, int second, Registers state) {
        int number = (first & 0x400) << 1 | (second >> 4 & 0x700) | (second & 0xff);
        if (!bit(first, 9)) {
            boolean repeats = number >> 10 == 0 && number > 0xff;
            int expanded = number <= 0xff ? number : Integer.rotateRight(0x80 | (number & 0x7f), number >> 7);
            calculate(first, second, repeats ? UNKNOWN : Values.constant(expanded), state);
            return;
        }
        long left = (first & 15) == PC ? UNKNOWN : state.get(first & 15);
        state.set(
                second >> 8 & 15,
                switch (first >> 4 & 31) {
                    case 0 -> Values.plus(left, number); // addw
                    case 4 -> Values.constant((first & 15) << 12 | number); // movw
                    case 10 -> Values.plus(left, -number); // subw
                    default -> UNKNOWN;
                });
    }

    /** A comparison names the PC as its target, which no later instruction reads. */
    private static void calculate(int first, int second, long right, Registers state) {
        long left = state.get(first & 15);
        state.set(
                second >> 8 & 15,
                switch (first >> 5 & 15) {
                    case 2 -> (first & 15) == PC ? right : UNKNOWN; // mov
                    case 8 -> Values.sum(left, right);
                    case 13 -> Values.difference(left, right);
                    default -> UNKNOWN;
                });
    }
}
