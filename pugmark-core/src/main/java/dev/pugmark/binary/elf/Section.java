package dev.pugmark.binary.elf;

/** An ELF section header. */
public record Section(
        int index,
        String name,
        int type,
        long flags,
        long address,
        long offset,
        long size,
        int link,
        int info,
        long alignment,
        long entrySize) {
    public static final int PROGBITS = 1;
    public static final int SYMTAB = 2;
    public static final int RELA = 4;
    public static final int NOTE = 7;
    public static final int NOBITS = 8;
    public static final int DYNSYM = 11;
    public static final int SYMTAB_SHNDX = 18;

    public boolean isAllocated() {
        return (flags & 0x2) != 0;
    }

    public boolean isExecutable() {
        return (flags & 0x4) != 0;
    }

    boolean isCompressed() {
        return (flags & 0x800) != 0;
    }

    public boolean contains(long virtualAddress) {
        return Long.compareUnsigned(virtualAddress - address, size) < 0;
    }
}
