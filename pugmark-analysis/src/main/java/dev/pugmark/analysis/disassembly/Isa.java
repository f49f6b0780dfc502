package dev.pugmark.analysis.disassembly;

import dev.pugmark.binary.elf.Machines;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/** The instruction sets that can be listed. */
public enum Isa {
    X86_32(Machines.X86, 4, "i686"),
    X86_64(Machines.X86_64, 8, "x86_64"),
    A64(Machines.AARCH64, 8, "aarch64"),
    A32(Machines.ARM, 4, "arm"),
    T32(Machines.ARM, 4, "arm"),
    POWER(Machines.PPC64, 8, "powerpc64"),
    S390(Machines.S390, 8, "s390x"),
    RISCV(Machines.RISCV, 8, "riscv64");

    final int machine;
    final int wordSize;
    private final String cpu;

    Isa(int machine, int wordSize, String cpu) {
        this.machine = machine;
        this.wordSize = wordSize;
        this.cpu = cpu;
    }

    public static @Nullable Isa forElfMachine(int machine) {
        for (Isa isa : values()) {
            if (isa.machine == machine) {
                return isa;
            }
        }
        return null;
    }

    /** For a name that {@code uname -m} gives. */
    public static @Nullable Isa forName(String name) {
        return switch (name) {
            case "x86_64", "amd64" -> X86_64;
            case "i386", "i486", "i586", "i686" -> X86_32;
            case "aarch64", "arm64" -> A64;
            case "ppc64", "ppc64le" -> POWER;
            case "s390x" -> S390;
            case "riscv64" -> RISCV;
            default -> name.startsWith("arm") ? A32 : null;
        };
    }

    /** The order of an instruction's bytes, which on some machines is not that of the data. */
    ByteOrder codeOrder(ByteOrder ofData) {
        return this == POWER ? ofData : this == S390 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
    }

    /** As in the names of cross tools. */
    String triple(ByteOrder order) {
        return cpu + (this == POWER && order == ByteOrder.LITTLE_ENDIAN ? "le" : "") + "-linux-gnu"
                + (machine == Machines.ARM ? "eabihf" : "");
    }
}
