package dev.pugmark.stack.code;

import static dev.pugmark.stack.code.Values.UNKNOWN;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.isa.X86Decoder;
import java.util.List;

/** x86-64 and i386. Only rsp and rbp are followed, since many instructions write other registers without naming them. */
final class X86Instructions implements InstructionSet {
    private static final int RSP = 4;
    private static final int RBP = 5;

    private final Architecture arch;
    private final X86Decoder decoder;

    X86Instructions(Architecture arch) {
        this.arch = arch;
        decoder = new X86Decoder(Byte.SIZE * arch.wordSize());
    }

    @Override
    public List<Integer> callLengths() {
        return List.of(5, 2, 3, 6, 4, 7, 8);
    }

    @Override
    public Effect execute(Bytes code, int at, Registers state) {
        int length = decoder.decode(code, at);
        if (length == 0) {
            return Effect.INVALID;
        }
        return switch (decoder.branchKind()) {
            case CONDITIONAL -> Effect.branch(false, length, distance());
            case JUMP -> Effect.branch(true, length, distance());
            case CALL -> call(length, state);
            case INDIRECT_CALL -> Effect.of(Effect.Kind.CALL, length);
            case INDIRECT_JUMP -> Effect.of(Effect.Kind.INDIRECT_JUMP, length);
            case RETURN -> Effect.of(Effect.Kind.RETURN, length);
            case FAR_JUMP, FAR_RETURN -> Effect.of(Effect.Kind.STOP, length);
            case FAR_CALL -> Effect.of(decoder.opcode() == 0xcc ? Effect.Kind.PADDING : Effect.Kind.NEXT, length);
            case NONE -> Effect.of(apply(state), length);
        };
    }

    /** i386 code learns its own address by a call of the next instruction. */
    private Effect call(int length, Registers state) {
        if (decoder.branchTarget(0) == length && arch.wordSize() == Integer.BYTES) {
            push(state, UNKNOWN);
            return Effect.of(Effect.Kind.NEXT, length);
        }
        return new Effect(Effect.Kind.CALL, length, distance());
    }

    /** The decoder wraps the targets of 32-bit code around. */
    private long distance() {
        return (int) decoder.branchTarget(0);
    }

    private Effect.Kind apply(Registers state) {
        int opcode = decoder.opcode();
        if (decoder.opcodeMap() == 1) {
            if (opcode == 0x0b || opcode == 0xb9) { // ud2, ud1
                return Effect.Kind.STOP;
            }
            applyTwoByte(opcode, state);
            return opcode == 0x1f ? Effect.Kind.PADDING : Effect.Kind.NEXT;
        }
        if (decoder.opcodeMap() != 0) {
            return Effect.Kind.NEXT;
        }
        if (opcode == 0x90 || opcode == 0xf4) { // nop, hlt
            return opcode == 0x90 ? Effect.Kind.PADDING : Effect.Kind.STOP;
        }
        applyOneByte(opcode, state);
        return Effect.Kind.NEXT;
    }

    private void applyOneByte(int opcode, Registers state) {
        switch (opcode) {
            case 0x50, 0x51, 0x52, 0x53, 0x54, 0x55, 0x56, 0x57 -> push(state, get(state, decoder.opcodeRegister()));
            case 0x58, 0x59, 0x5a, 0x5b, 0x5c, 0x5d, 0x5e, 0x5f -> set(state, decoder.opcodeRegister(), pop(state));
            case 0x68, 0x6a, 0x9c -> push(state, UNKNOWN);
            case 0x9d -> pop(state);
            case 0x06, 0x07, 0x0e, 0x16, 0x17, 0x1e, 0x1f, 0x60, 0x61 -> set(state, RSP, UNKNOWN); // segments, pusha
            case 0x8f -> set(state, decoder.operandRegister(), pop(state));
            case 0xc8 -> { // enter
                push(state, get(state, RBP));
                set(state, RBP, get(state, RSP));
                set(state, RSP, UNKNOWN);
            }
            case 0xc9 -> { // leave
                set(state, RSP, get(state, RBP));
                set(state, RBP, pop(state));
            }
            case 0x89 -> { // mov to r/m
                long value = ifWide(get(state, decoder.register()));
                state.store(address(state), value);
                set(state, decoder.operandRegister(), value);
            }
            case 0x8b -> { // mov from r/m
                int source = decoder.operandRegister();
                set(state, decoder.register(), ifWide(source < 0 ? state.load(address(state)) : get(state, source)));
            }
            case 0x8d -> set(state, decoder.register(), ifWide(address(state)));
            case 0x81, 0x83 -> applyImmediate(state);
            case 0xff -> {
                if (decoder.extension() == 6) {
                    push(state, UNKNOWN);
                } else {
                    set(state, decoder.operandRegister(), UNKNOWN);
                }
            }
            default -> forgetResult(opcode, state);
        }
    }

    private void applyImmediate(Registers state) {
        int target = decoder.operandRegister();
        long old = ifWide(get(state, target));
        switch (decoder.extension()) {
            case 0 -> set(state, target, Values.plus(old, decoder.immediate()));
            case 5 -> set(state, target, Values.plus(old, -decoder.immediate()));
            case 7 -> {} // cmp
            default -> set(state, target, UNKNOWN);
        }
    }

    /** Operations on bytes are left out: they cannot make or change an address. */
    private void forgetResult(int opcode, Registers state) {
        boolean isArithmetic = opcode < 0x38;
        if ((isArithmetic && (opcode & 7) == 1)
                || opcode == 0xc1
                || opcode == 0xc7
                || opcode == 0xd1
                || opcode == 0xd3
                || opcode == 0x87
                || (opcode == 0xf7 && (decoder.extension() & 6) == 2)) {
            set(state, decoder.operandRegister(), UNKNOWN);
        }
        if ((isArithmetic && (opcode & 7) == 3)
                || opcode == 0x63
                || opcode == 0x69
                || opcode == 0x6b
                || opcode == 0x87) {
            set(state, decoder.register(), UNKNOWN);
        }
        if (opcode >> 3 == 0xb8 >> 3 || opcode >> 3 == 0x90 >> 3 || opcode >> 4 == 4) { // mov immediate, xchg, inc, dec
            set(state, decoder.opcodeRegister(), UNKNOWN);
        }
    }

    private void applyTwoByte(int opcode, Registers state) {
        if (decoder.isVector()) {
            return;
        }
        switch (opcode) {
            case 0xa0, 0xa8 -> push(state, UNKNOWN);
            case 0xa1, 0xa9 -> pop(state);
            case 0xaf, 0xb6, 0xb7, 0xb8, 0xbc, 0xbd, 0xbe, 0xbf -> set(state, decoder.register(), UNKNOWN);
            default -> {
                if (opcode >> 4 == 4) { // cmov
                    set(state, decoder.register(), UNKNOWN);
                }
            }
        }
    }

    private long address(Registers state) {
        if (decoder.operandRegister() >= 0 || decoder.indexRegister() >= 0) {
            return UNKNOWN;
        }
        return Values.plus(get(state, decoder.baseRegister()), decoder.displacement());
    }

    private long ifWide(long value) {
        return decoder.isWide() || arch.wordSize() == Integer.BYTES ? value : UNKNOWN;
    }

    private void push(Registers state, long value) {
        set(state, RSP, Values.plus(get(state, RSP), -arch.wordSize()));
        state.store(get(state, RSP), value);
    }

    private long pop(Registers state) {
        long value = state.load(get(state, RSP));
        set(state, RSP, Values.plus(get(state, RSP), arch.wordSize()));
        return value;
    }

    private long get(Registers state, int register) {
        return register == RSP
                ? state.get(arch.stackPointer())
                : register == RBP ? state.get(arch.framePointer()) : UNKNOWN;
    }

    private void set(Registers state, int register, long value) {
        if (register == RSP || register == RBP) {
            state.set(register == RSP ? arch.stackPointer() : arch.framePointer(), value);
        }
    }
}
