package dev.pugmark.stack.code;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Isa;
import java.util.List;

/** What one processor's instructions do to a frame. Not safe for use by several threads. */
interface InstructionSet {
    int ALWAYS = 14;

    /**
     * Applies the instruction at this offset to the state, except for what a call does to registers.
     *
     * @throws DamagedInputException if it runs past the end of the code
     */
    Effect execute(Bytes code, int at, Registers state);

    /** Takes an instruction that is cut off for an invalid one. */
    default Effect executeOrStop(Bytes code, int at, Registers state) {
        try {
            return execute(code, at, state);
        } catch (DamagedInputException cutOff) {
            return Effect.INVALID;
        }
    }

    /** The condition under which the instruction runs at all. Conditions that differ in bit 0 exclude each other. */
    default int condition(Bytes code, int at) {
        return ALWAYS;
    }

    /** The offsets that an indirect jump can lead to, if its table follows it. */
    default List<Integer> cases(Bytes code, int at) {
        return List.of();
    }

    /** Whether this is data that an instruction before it loads, as may follow a call that never returns. */
    default boolean isLiteral(Bytes code, int at) {
        return false;
    }

    /** The register by which compilers address a frame of variable size. */
    default int frameBase(Architecture arch) {
        return arch.framePointer();
    }

    /** The lengths that a call instruction can have. */
    List<Integer> callLengths();

    static InstructionSet of(Isa isa) {
        return switch (isa) {
            case X86_32, X86_64 -> new X86Instructions(isa.architecture());
            case A32 -> new A32Instructions();
            case T32 -> new T32Instructions();
            case A64 -> new Arm64Instructions();
            case S390 -> new S390Instructions();
            case POWER -> new PowerInstructions();
            default -> throw new IllegalArgumentException(isa.name());
        };
    }
}
