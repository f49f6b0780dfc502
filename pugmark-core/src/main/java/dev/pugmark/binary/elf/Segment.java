package dev.pugmark.binary.elf;

/** An ELF program header. */
public record Segment(int type, int flags, long offset, long address, long fileSize, long memorySize) {
    public static final int LOAD = 1;
    public static final int DYNAMIC = 2;
    public static final int NOTE = 4;
    public static final int ARM_EXIDX = 0x70000001;
    public static final int GNU_EH_FRAME = 0x6474e550;
    public static final int GNU_SFRAME = 0x6474e554;

    /** Whether it loads the byte at a link-time address from the file. */
    public boolean holds(long linkAddress) {
        return type == LOAD && Long.compareUnsigned(linkAddress - address, fileSize) < 0;
    }

    /** For a file without section headers: a section that covers what this loads. */
    public Section asSection() {
        return new Section(0, "", Section.PROGBITS, isExecutable() ? 0x6 : 0x2, address, offset, fileSize, 0, 0, 1, 0);
    }

    public boolean isWritable() {
        return (flags & 2) != 0;
    }

    public boolean isExecutable() {
        return (flags & 1) != 0;
    }
}
