package dev.pugmark.trace.kernel;

import dev.pugmark.binary.isa.X86Decoder;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.patch.Mechanism;
import org.jspecify.annotations.Nullable;

/** A patch site that can be told from its instruction alone, for code that comes without the kernel's tables. */
record KnownPatch(Mechanism mechanism, String usualResult) {
    private static final int SHORTEST_PADDING = 3;

    /** Null if the instruction looks like none. */
    static @Nullable KnownPatch of(Block block, int instruction) {
        long address = block.address(instruction);
        if (isPadding(block, instruction) && (instruction == 0 || !isPadding(block, instruction - 1))) {
            int run = 1;
            while (instruction + run < block.count && isPadding(block, instruction + run)) {
                run++;
            }
            return run < SHORTEST_PADDING ? null : new KnownPatch(Mechanism.ALTERNATIVE, "longer nops, or other code");
        } else if (address != block.last) {
            return null;
        }
        String target = nameAt(block, block.kind.isDirect() ? block.target : operandOf(block));
        if (target.startsWith("pv_ops")) {
            return new KnownPatch(
                    Mechanism.PARAVIRT, "a direct call, or a native instruction such as sti, cli or pushf");
        } else if (target.equals("__fentry__")) {
            return new KnownPatch(Mechanism.FTRACE, "a nop");
        } else if (target.equals("__x86_return_thunk")) {
            return new KnownPatch(Mechanism.RETURN_THUNK, "ret, or a jump to another thunk");
        } else if (target.startsWith("__x86_indirect_thunk_")) {
            return new KnownPatch(Mechanism.RETPOLINE, "the same, or a plain indirect branch");
        }
        return target.startsWith("__SCT__") ? new KnownPatch(Mechanism.STATIC_CALL, "a direct call, or a nop") : null;
    }

    /** For a branch through a named variable, as " (through pv_ops+0x100)". */
    static String operandNote(Block block) {
        long operand = operandOf(block);
        String name = nameAt(block, operand);
        return name.isEmpty()
                ? ""
                : " (through " + name + "+"
                        + PatchListing.hex(block.code.locate(operand).offsetInSymbol()) + ")";
    }

    private static boolean isPadding(Block block, int instruction) {
        return block.length(instruction) == 1 && block.bytesAt(block.address(instruction), 1)[0] == (byte) 0x90;
    }

    /** 0 unless the last instruction has an operand at a distance from itself. */
    private static long operandOf(Block block) {
        X86Decoder decoder = new X86Decoder(64);
        return decoder.decode(block.code.bytes(), (int) (block.last - block.code.start())) > 0
                        && decoder.ripRelativeAt() >= 0
                ? block.end + decoder.displacement()
                : 0;
    }

    private static String nameAt(Block block, long address) {
        Symbol symbol = address == 0 ? null : block.code.locate(address).symbol();
        return symbol == null ? "" : symbol.rawName();
    }
}
