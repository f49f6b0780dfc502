package dev.pugmark.trace.flow;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.isa.A32Decoder;
import dev.pugmark.binary.isa.A64Decoder;
import dev.pugmark.binary.isa.ArmInstruction;
import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.binary.isa.T32Decoder;
import dev.pugmark.machine.image.Location;
import dev.pugmark.trace.flow.Block.Effect;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** Reads blocks of Arm code. Instructions are little-endian even where data is not. */
public enum ArmBlocks implements BlockReader {
    A64,
    A32,
    T32;

    private static final int MAX_INSTRUCTIONS = 128;

    @Override
    public int bits() {
        return this == A64 ? 64 : 32;
    }

    @Override
    public String label() {
        return name();
    }

    @Override
    public ArmBlocks interworking() {
        return this == A32 ? T32 : A32;
    }

    @Override
    public boolean hasConditionalCalls() {
        return this != A64;
    }

    @Override
    public @Nullable String branchLabel(Block block) {
        return switch (block.kind) {
            // To the trace a system call is no branch, but the cause of an exception.
            case FAR_CALL -> null;
            case RETURN -> this == A64 ? "ibr.ret" : "ibr.implied-ret";
            case FAR_RETURN -> this == A64 ? "ibr.eret" : "ibr";
            default -> BlockReader.super.branchLabel(block);
        };
    }

    @Override
    public @Nullable Block read(Code code, long address) {
        ArmInstruction last = new ArmInstruction();
        byte[] lengths = new byte[MAX_INSTRUCTIONS];
        int count = 0;
        for (long at = address; count < MAX_INSTRUCTIONS && last.mnemonic.isEmpty() && code.contains(at); ) {
            int length = decode(code, at, last);
            if (length == 0) {
                break;
            }
            lengths[count++] = (byte) length;
            at += length;
        }
        return count == 0
                ? null
                : new Block(code, this, address, Arrays.copyOf(lengths, count), last.kind, effectOf(last), last.target);
    }

    /** The encoding, as objdump groups it, and the name and target of a branch. */
    @Override
    public String describe(Block block, long address, int length) {
        ArmInstruction instruction = new ArmInstruction();
        decode(block.code, address, instruction);
        int at = (int) (address - block.code.start());
        HexFormat hex = HexFormat.of();
        String first = hex.toHexDigits((short) halfword(block.code.bytes(), at));
        String second = length == 2 ? "" : hex.toHexDigits((short) halfword(block.code.bytes(), at + 2));
        String encoding = this == T32 ? (first + " " + second).strip() : second + first;
        if (!instruction.kind.isDirect()) {
            return (encoding + "  " + instruction.mnemonic).strip();
        }
        Location target = block.code.contains(instruction.target) ? block.code.locate(instruction.target) : null;
        return encoding + "  " + instruction.mnemonic + " 0x" + Long.toHexString(instruction.target)
                + (target == null ? "" : Disassembler.nameOfTarget(target));
    }

    /** Returns the length; 0 if the instruction is not whole. */
    private int decode(Code code, long address, ArmInstruction out) {
        Bytes bytes = code.bytes();
        int at = (int) (address - code.start());
        if (!bytes.contains(at, 2)) {
            return 0;
        }
        int first = halfword(bytes, at);
        int length = this == T32 ? T32Decoder.length(first) : 4;
        if (!bytes.contains(at, length)) {
            return 0;
        }
        int second = length == 2 ? 0 : halfword(bytes, at + 2);
        switch (this) {
            case A64 -> A64Decoder.decode(second << 16 | first, address, out);
            case A32 -> A32Decoder.decode(second << 16 | first, address, out);
            case T32 -> T32Decoder.decode(first, second, address, out);
        }
        return length;
    }

    private static int halfword(Bytes bytes, int at) {
        return bytes.u8(at) | bytes.u8(at + 1) << 8;
    }

    private static Effect effectOf(ArmInstruction last) {
        return switch (last.special) {
            case NONE -> last.kind == BranchKind.FAR_RETURN ? Effect.INTERRUPT_RETURN : Effect.NONE;
            case INTERWORKING -> Effect.SWITCH_INSTRUCTION_SET;
            case SYSTEM_CALL -> Effect.SYSTEM_CALL;
            case INSTRUCTION_BARRIER -> Effect.INSTRUCTION_BARRIER;
            case WAIT -> Effect.WAIT;
            case START_TRANSACTION -> Effect.START_TRANSACTION;
        };
    }
}
