package dev.pugmark.binary.arch;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A processor and its calling convention, as data. Registers have their DWARF numbers, except that the few with
 * numbers above 63 are moved down, so that a set of registers fits in a {@code long}.
 */
public final class Architecture {
    public static final int NO_REGISTER = -2;

    private final String name;
    private final List<String> registerNames;
    private final int[] byDwarfNumber;
    private final int[] byPerfNumber;
    private final int programCounter;
    private final int stackPointer;
    private final int framePointer;
    private final int linkRegister;
    private final RegisterRule callerStackPointer;
    private final List<Integer> addressWidths;
    private final List<FrameChain> chains;
    private final List<SignalTrampoline> trampolines;

    Architecture(Architectures.Description description) {
        name = description.name;
        registerNames = description.registers;
        byDwarfNumber = description.numbered(description.dwarfOrder);
        byPerfNumber = description.numbered(description.perfOrder);
        programCounter = description.programCounter;
        stackPointer = description.stackPointer;
        framePointer = description.framePointer;
        linkRegister = description.linkRegister;
        callerStackPointer = RegisterRule.value(RegisterRule.CFA, -description.cfaAboveStackPointer);
        addressWidths = description.addressWidths;
        chains = List.copyOf(description.chains);
        trampolines = List.copyOf(description.trampolines);
    }

    /** By the name in a recording's header, which is that of {@code uname -m}. */
    public static @Nullable Architecture forName(String perfHeaderArch) {
        return switch (perfHeaderArch) {
            case "x86_64", "amd64" -> Architectures.X86_64;
            case "aarch64", "arm64" -> Architectures.ARM64;
            case "s390x" -> Architectures.S390X;
            case "ppc64le", "ppc64el", "ppc64" -> Architectures.PPC64;
            default -> null;
        };
    }

    public static @Nullable Architecture forElfMachine(int machine) {
        return switch (machine) {
            case 62 -> Architectures.X86_64;
            case 183 -> Architectures.ARM64;
            case 22 -> Architectures.S390X;
            case 21 -> Architectures.PPC64;
            default -> null;
        };
    }

    public String name() {
        return name;
    }

    public int registerCount() {
        return registerNames.size();
    }

    public String registerName(int register) {
        return registerNames.get(register);
    }

    /** The register with this name, or {@link #NO_REGISTER}. */
    public int registerNamed(String registerName) {
        int register = registerNames.indexOf(registerName);
        return register < 0 ? NO_REGISTER : register;
    }

    /** The register with this DWARF number, or {@link #NO_REGISTER} for one that no sample holds. */
    public int register(long dwarfNumber) {
        return dwarfNumber >= 0 && dwarfNumber < byDwarfNumber.length ? byDwarfNumber[(int) dwarfNumber] : NO_REGISTER;
    }

    /** The register for a bit of {@code sample_regs_user}, or {@link #NO_REGISTER}. */
    public int sampledRegister(int bit) {
        return bit < byPerfNumber.length ? byPerfNumber[bit] : NO_REGISTER;
    }

    public int programCounter() {
        return programCounter;
    }

    public int stackPointer() {
        return stackPointer;
    }

    public int framePointer() {
        return framePointer;
    }

    /** The register that a call puts the return address in, or {@link #NO_REGISTER} where it pushes it. */
    public int linkRegister() {
        return linkRegister;
    }

    /** The caller's stack pointer in terms of the CFA. */
    public RegisterRule callerStackPointer() {
        return callerStackPointer;
    }

    /** How far the CFA lies above the stack pointer at a function's first instruction. */
    public long cfaAtEntry() {
        return (linkRegister == NO_REGISTER ? 8 : 0) - callerStackPointer.offset();
    }

    /** The widths that user addresses can have, likeliest first. A signature may fill the bits above. */
    public List<Integer> addressWidths() {
        return addressWidths;
    }

    /** The layouts of the frame chain, the usual one first. */
    public List<FrameChain> chains() {
        return chains;
    }

    public List<SignalTrampoline> trampolines() {
        return trampolines;
    }

    @Override
    public String toString() {
        return name;
    }
}
