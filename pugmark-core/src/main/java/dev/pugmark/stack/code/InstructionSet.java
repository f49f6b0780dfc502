package dev.pugmark.stack.code;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.binary.arch.Architecture;
import java.util.List;

/** What one processor's instructions do to a frame. Not safe for use by several threads. */
interface InstructionSet {
    /**
     * Applies the instruction at this offset to the state, except for what a call does to registers.
     *
     * @throws DamagedInputException if it runs past the end of the code
     */
    Effect execute(Bytes code, int at, FrameState state);

    /** Takes an instruction that is cut off for an invalid one. */
    default Effect executeOrStop(Bytes code, int at, FrameState state) {
        try {
            return execute(code, at, state);
        } catch (DamagedInputException cutOff) {
            return Effect.INVALID;
        }
    }

    /** The lengths that a call instruction can have. */
    List<Integer> callLengths();

    static InstructionSet of(Architecture arch) {
        return switch (arch.isa()) {
            case X86_64 -> new X86Instructions();
            case A64 -> new Arm64Instructions();
            case S390 -> new S390Instructions();
            case POWER -> new PowerInstructions();
            default -> throw new IllegalArgumentException(arch.name());
        };
    }
}
