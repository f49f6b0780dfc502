package dev.pugmark.trace.flow;

import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** One instruction set in one mode. Implementations are constants, and safe for use by many threads. */
public interface BlockReader {
    /** Null if no valid instruction is at the address, which is inside {@code code}. */
    @Nullable
    Block read(Code code, long address);

    /** The width of its addresses. */
    int bits();

    /** The instruction set, as a listing of ranges names it. */
    String label();

    /** The instruction set that {@link Block.Effect#SWITCH_INSTRUCTION_SET} leads to. */
    default BlockReader interworking() {
        return this;
    }

    /** Whether a call or a return can have a condition, and so be passed by. */
    default boolean hasConditionalCalls() {
        return false;
    }

    /** What a listing of ranges calls the branch that ends a block; null if a range runs on past the block. */
    default @Nullable String branchLabel(Block block) {
        return switch (block.kind) {
            case NONE -> null;
            case CONDITIONAL, JUMP -> "br";
            case CALL -> "br.link";
            case INDIRECT_JUMP, FAR_JUMP -> "ibr";
            case INDIRECT_CALL, FAR_CALL -> "ibr.link";
            case RETURN -> "ibr.ret";
            case FAR_RETURN -> "ibr.eret";
        };
    }

    /** An instruction, as far as it can be told without a disassembler. */
    default String describe(Block block, long address, int length) {
        return HexFormat.ofDelimiter(" ").formatHex(block.bytesAt(address, length));
    }
}
