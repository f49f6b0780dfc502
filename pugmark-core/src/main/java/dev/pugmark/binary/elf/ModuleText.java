package dev.pugmark.binary.elf;

import dev.pugmark.base.bytes.Bytes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The {@code .text} of an arm64 kernel module, with its branches linked as far as the file alone tells. */
public final class ModuleText {
    private static final int ENTRY_SIZE = 24;
    private static final int JUMP26 = 282;
    private static final int CALL26 = 283;
    private static final int DISTANCE_MASK = (1 << 26) - 1;
    private static final int NOP = 0xd503201f;

    private ModuleText() {}

    /** Empty for any other file. A branch out of the section leads to its end, where a decoder finds no code. */
    public static Bytes of(ElfFile module) {
        Section text = module.sectionWithContent(".text");
        Section symbols = module.sectionWithContent(".symtab");
        if (text == null
                || symbols == null
                || module.machine() != Machines.AARCH64
                || module.type() != ElfFile.RELOCATABLE) {
            return Bytes.EMPTY;
        }
        Bytes unlinked = module.content(text);
        ByteBuffer code =
                ByteBuffer.wrap(unlinked.toArray(0, unlinked.length())).order(ByteOrder.LITTLE_ENDIAN);
        Bytes table = module.content(symbols);
        Bytes names = module.content(".strtab");
        for (Section section : module.sections()) {
            Bytes relocations = section.type() == Section.RELA && section.info() == text.index()
                    ? module.content(section)
                    : Bytes.EMPTY;
            for (int at = 0; relocations.contains(at, ENTRY_SIZE); at += ENTRY_SIZE) {
                long place = relocations.i64(at);
                long kind = relocations.i64(at + 8);
                if ((int) kind == CALL26 || (int) kind == JUMP26) {
                    int instruction = unlinked.slice(place, Integer.BYTES).i32(0);
                    Bytes symbol = table.slice((kind >>> 32) * ENTRY_SIZE, ENTRY_SIZE);
                    long target =
                            symbol.u16(6) == text.index() ? symbol.i64(8) + relocations.i64(at + 16) : text.size();
                    // The loader turns the calls for ftrace into nothing.
                    boolean isForFtrace = names.slice(symbol.u32(0)).string(0).equals("_mcount");
                    code.putInt(
                            (int) place,
                            isForFtrace
                                    ? NOP
                                    : (instruction & ~DISTANCE_MASK) | ((int) (target - place) >> 2 & DISTANCE_MASK));
                }
            }
        }
        return Bytes.copyOf(code.array(), ByteOrder.LITTLE_ENDIAN, module.file().name());
    }
}
