package dev.pugmark.binary.arch;

import java.nio.ByteOrder;

/** The ways in which instructions are encoded. What reads instructions chooses its decoder by this. */
public enum Isa {
    X86_32,
    X86_64,
    A64,
    A32,
    T32,
    POWER,
    S390,
    RISCV;

    /** The usual architecture that runs it. */
    public Architecture architecture() {
        Isa own = this == T32 ? A32 : this;
        return Architectures.ALL.stream()
                .filter(arch -> arch.isa() == own)
                .findFirst()
                .orElseThrow();
    }

    /** The order of an instruction's bytes, which on some machines is not that of the data. */
    public ByteOrder codeOrder(ByteOrder ofData) {
        return this == POWER ? ofData : this == S390 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
    }
}
