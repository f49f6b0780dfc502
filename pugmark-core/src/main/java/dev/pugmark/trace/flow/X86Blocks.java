package dev.pugmark.trace.flow;

import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.binary.isa.X86Decoder;
import dev.pugmark.trace.flow.Block.Effect;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads blocks of x86 code. */
public enum X86Blocks implements BlockReader {
    BITS_16(16),
    BITS_32(32),
    BITS_64(64);

    private static final int MAX_INSTRUCTIONS = 64;

    private final int bits;

    X86Blocks(int bits) {
        this.bits = bits;
    }

    @Override
    public int bits() {
        return bits;
    }

    @Override
    public String label() {
        return "X" + bits;
    }

    @Override
    public @Nullable Block read(Code code, long address) {
        X86Decoder decoder = new X86Decoder(bits);
        byte[] lengths = new byte[MAX_INSTRUCTIONS];
        int count = 0;
        BranchKind kind = BranchKind.NONE;
        Effect effect = Effect.NONE;
        long target = 0;
        for (long at = address; count < MAX_INSTRUCTIONS && kind == BranchKind.NONE && effect == Effect.NONE; ) {
            int length = code.contains(at) ? decoder.decode(code.bytes(), (int) (at - code.start())) : 0;
            if (length == 0) {
                break;
            }
            lengths[count++] = (byte) length;
            kind = decoder.branchKind();
            effect = effectOf(decoder);
            target = kind.isDirect() ? decoder.branchTarget(at) : 0;
            at += length;
        }
        return count == 0 ? null : new Block(code, this, address, Arrays.copyOf(lengths, count), kind, effect, target);
    }

    private static Effect effectOf(X86Decoder decoder) {
        if (decoder.isVector()) {
            return Effect.NONE;
        }
        return switch (decoder.opcodeMap() << 8 | decoder.opcode()) {
            case 0xcc, 0xcd, 0xce, 0xf1 -> Effect.SOFTWARE_INTERRUPT;
            case 0xcf -> Effect.INTERRUPT_RETURN;
            case 0x105, 0x134 -> Effect.SYSTEM_CALL;
            case 0x107, 0x135 -> Effect.SYSTEM_RETURN;
            case 0x101 -> {
                if (decoder.branchKind() != BranchKind.FAR_RETURN) {
                    yield Effect.NONE;
                }
                yield decoder.extension() == 0 ? Effect.ENTER_GUEST : Effect.INTERRUPT_RETURN;
            }
            case 0x122 -> decoder.register() == 3 ? Effect.SWITCH_PAGE_TABLES : Effect.NONE;
            case 0x1ae -> decoder.extension() == 4 && decoder.hasRepPrefix() ? Effect.WRITE_TO_TRACE : Effect.NONE;
            default -> Effect.NONE;
        };
    }
}
