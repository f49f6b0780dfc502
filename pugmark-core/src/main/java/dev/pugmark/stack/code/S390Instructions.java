package dev.pugmark.stack.code;

import static dev.pugmark.stack.code.Values.UNKNOWN;

import dev.pugmark.base.bytes.Bytes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** z/Architecture. */
final class S390Instructions implements InstructionSet {
    private static final int LINK = 14;
    private static final int ALWAYS = 15;
    /** The DWARF numbers of f0 to f15, in which leaf functions park general registers. */
    private static final int[] FLOATS = {16, 20, 17, 21, 18, 22, 19, 23, 24, 28, 25, 29, 26, 30, 27, 31};

    @Override
    public List<Integer> callLengths() {
        return List.of(6, 2, 4);
    }

    @Override
    public Effect execute(Bytes code, int at, Registers state) {
        int opcode = code.u8(at);
        int length = opcode < 0x40 ? 2 : opcode < 0xc0 ? 4 : 6;
        code.require(at, length);
        int first = code.u8(at + 1) >> 4;
        int second = code.u8(at + 1) & 15;
        Effect control = control(code, at, length, state);
        if (control != null) {
            return control;
        }
        switch (opcode) {
            case 0x41 -> state.set(first, address(code, at, second, false, state)); // la
            case 0x60 -> state.store(address(code, at, second, false, state), state.get(FLOATS[first])); // std
            case 0x68 -> state.set(FLOATS[first], state.load(address(code, at, second, false, state))); // ld
            case 0x28 -> state.set(FLOATS[first], state.get(FLOATS[second])); // ldr
            case 0xa7, 0xc0, 0xc2, 0xc4 -> withImmediate(code, at, state);
            case 0xb3, 0xb9 -> withRegisters(code.u16(at), code.u8(at + 3) >> 4, code.u8(at + 3) & 15, state);
            case 0xe3 -> withMemory(code.u8(at + 5), first, address(code, at, second, true, state), state);
            case 0xeb -> withRange(code.u8(at + 5), first, second, address(code, at, 0, true, state), state);
            case 0xec -> {
                int operation = code.u8(at + 5);
                if (operation == 0xd9) { // aghik
                    state.set(first, Values.plus(state.get(second), code.i16(at + 2)));
                } else if (operation >> 4 != 7) { // all but compare and trap
                    state.forget(first);
                }
            }
            case 0x15, 0x19, 0x50, 0x55, 0x59 -> {} // comparisons, st
            case 0x43, 0x48, 0x4a, 0x4b, 0x4c, 0x88, 0x89, 0x8a, 0x8b, 0xa5 -> state.forget(first);
            default -> {
                if (opcode >> 4 == 1 || opcode >> 4 == 5) {
                    state.forget(first);
                }
            }
        }
        return Effect.of(Effect.Kind.NEXT, length);
    }

    private static @Nullable Effect control(Bytes code, int at, int length, Registers state) {
        int opcode = code.u8(at);
        int first = code.u8(at + 1) >> 4;
        int second = code.u8(at + 1) & 15;
        return switch (opcode) {
            case 0x00 -> Effect.of(Effect.Kind.STOP, length);
            case 0x07 -> // bcr
                Effect.of(second == 0 ? Effect.Kind.NEXT : exit(first, second == LINK), length);
            case 0x47 -> Effect.of(exit(first, false), length); // bc
            case 0x0d, 0x4d -> { // basr, bas
                boolean branches = opcode == 0x4d || second != 0;
                state.forget(first);
                yield Effect.of(branches ? Effect.Kind.CALL : Effect.Kind.NEXT, length);
            }
            case 0xa7 -> relative(second, first, length, 2L * code.i16(at + 2), state);
            case 0xc0 -> second >> 1 == 2 ? relative(second, first, length, 2L * code.i32(at + 2), state) : null;
            case 0x84, 0x85 -> Effect.branch(false, length, 2L * code.i16(at + 2)); // brxh, brxle
            case 0xec ->
                switch (code.u8(at + 5)) {
                    case 0x44, 0x45, 0x64, 0x65, 0x76, 0x77, 0x7c, 0x7d, 0x7e, 0x7f ->
                        Effect.branch(false, length, 2L * code.i16(at + 2));
                    case 0xe4, 0xe5, 0xf6, 0xf7, 0xfc, 0xfd, 0xfe, 0xff ->
                        Effect.of(Effect.Kind.CONDITIONAL_EXIT, length);
                    default -> null;
                };
            default -> null;
        };
    }

    private static Effect.Kind exit(int condition, boolean isReturn) {
        if (condition != ALWAYS) {
            return condition == 0 ? Effect.Kind.PADDING : Effect.Kind.CONDITIONAL_EXIT;
        }
        return isReturn ? Effect.Kind.RETURN : Effect.Kind.INDIRECT_JUMP;
    }

    private static @Nullable Effect relative(int operation, int first, int length, long distance, Registers state) {
        if (operation == 4) { // brc, brcl; a jump into itself is a trap
            if (first == 0 || distance == 2) {
                return Effect.of(first == ALWAYS ? Effect.Kind.STOP : Effect.Kind.NEXT, length);
            }
            return Effect.branch(first == ALWAYS, length, distance);
        } else if (operation == 5 && first == LINK) { // bras, brasl
            return Effect.of(Effect.Kind.CALL, length);
        } else if (operation >= 5 && operation <= 7) { // a jump over a literal pool; brct, brctg
            state.forget(first);
            return Effect.branch(operation == 5, length, distance);
        }
        return null;
    }

    private static void withImmediate(Bytes code, int at, Registers state) {
        int target = code.u8(at + 1) >> 4;
        switch (code.u8(at) << 4 | (code.u8(at + 1) & 15)) {
            case 0xa79 -> state.set(target, Values.constant(code.i16(at + 2))); // lghi
            case 0xc01 -> state.set(target, Values.constant(code.i32(at + 2))); // lgfi
            case 0xa7b -> state.set(target, Values.plus(state.get(target), code.i16(at + 2))); // aghi
            case 0xc28 -> state.set(target, Values.plus(state.get(target), code.i32(at + 2))); // agfi
            case 0xa70, 0xa71, 0xa72, 0xa73, 0xa7e, 0xa7f, 0xc2c, 0xc2d, 0xc2e, 0xc2f -> {} // tests, comparisons
            case 0xc47, 0xc4b, 0xc4f -> {} // stores
            default -> state.forget(target);
        }
    }

    private static void withRegisters(int operation, int target, int source, Registers state) {
        switch (operation) {
            case 0xb902, 0xb904 -> state.set(target, state.get(source)); // ltgr, lgr
            case 0xb908 -> state.set(target, Values.sum(state.get(target), state.get(source))); // agr
            case 0xb3c1 -> state.set(FLOATS[target], state.get(source)); // ldgr
            case 0xb3cd -> state.set(target, state.get(FLOATS[source])); // lgdr
            case 0xb920, 0xb921, 0xb930, 0xb931, 0xb960, 0xb961, 0xb972, 0xb973 -> {} // comparisons
            default -> state.forget(operation >> 8 == 0xb9 ? target : FLOATS[target]);
        }
    }

    private static void withMemory(int operation, int register, long address, Registers state) {
        switch (operation) {
            case 0x71 -> state.set(register, address); // lay
            case 0x04 -> state.set(register, state.load(address)); // lg
            case 0x24 -> state.store(address, state.get(register)); // stg
            case 0x20, 0x21, 0x30, 0x31, 0x34, 0x55, 0x59, 0x79, 0x36 -> {} // comparisons, prefetch
            case 0x2f, 0x3e, 0x3f, 0x50, 0x70, 0x72 -> {} // other stores
            default -> state.forget(register);
        }
    }

    private static void withRange(int operation, int first, int last, long address, Registers state) {
        if (operation == 0x24 || operation == 0x04) { // stmg, lmg
            for (int i = 0; i <= ((last - first) & 15); i++) {
                long slot = Values.plus(address, 8L * i);
                if (operation == 0x24) {
                    state.store(slot, state.get((first + i) & 15));
                } else {
                    state.set((first + i) & 15, state.load(slot));
                }
            }
        } else if (operation < 0x20 || operation == 0x30 || (operation >= 0xdc && (operation & 0xef) != 0xe3)) {
            state.forget(first); // shifts, atomics and conditional loads
        }
    }

    private static long address(Bytes code, int at, int index, boolean isLong, Registers state) {
        int base = code.u8(at + 2) >> 4;
        if (index != 0 || base == 0) {
            return UNKNOWN;
        }
        return Values.plus(state.get(base), (code.u16(at + 2) & 0xfff) | (isLong ? code.i8(at + 4) << 12 : 0));
    }
}
