package dev.pugmark.binary.elf;

/** Values of {@code e_machine}. */
public final class Machines {
    public static final int X86 = 3;
    public static final int PPC = 20;
    public static final int PPC64 = 21;
    public static final int S390 = 22;
    public static final int ARM = 40;
    public static final int X86_64 = 62;
    public static final int AARCH64 = 183;
    public static final int RISCV = 243;

    private Machines() {}
}
