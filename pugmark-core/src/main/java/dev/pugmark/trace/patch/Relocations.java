package dev.pugmark.trace.patch;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.elf.ElfFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** The operands that KASLR moves: from a vmlinux's {@code .rela} sections, or from the table at the end of an unpacked vmlinuz. */
final class Relocations {
    private static final int RELA_SIZE = 24;
    private static final int SYMBOL_SIZE = 24;
    private static final int ABSOLUTE_SECTION = 0xfff1;
    private static final int R_64 = 1;
    private static final int R_PC32 = 2;
    private static final int R_32 = 10;
    private static final int R_32S = 11;

    private final ElfFile elf;
    private final long slide;

    Relocations(ElfFile elf, long slide) {
        this.elf = elf;
        this.slide = slide;
    }

    boolean areKnown() {
        return slide == 0 || elf.section(".rela.text") != null || appended().length() > 0;
    }

    /** A copy of part of a section, as it is after the move. */
    KernelFile.Table apply(KernelFile.Table part, String section) {
        ByteBuffer copy = ByteBuffer.allocateDirect(part.size())
                .order(ByteOrder.LITTLE_ENDIAN)
                .put(part.bytes().asBuffer())
                .flip();
        if (slide != 0 && part.size() > 0 && elf.section(".rela.text") != null) {
            applySection(elf.content(".rela" + section), part.address(), copy);
        } else if (slide != 0 && part.size() > 0) {
            applyAppended(part.address(), copy);
        }
        return new KernelFile.Table(
                part.address(),
                Bytes.of(copy, ByteOrder.LITTLE_ENDIAN, elf.file().name(), 0));
    }

    private void applySection(Bytes entries, long start, ByteBuffer code) {
        Bytes symbols = elf.content(".symtab");
        for (int at = 0; at + RELA_SIZE <= entries.length(); at += RELA_SIZE) {
            int type = entries.i32(at + 8);
            if (type != R_64 && type != R_32 && type != R_32S && type != R_PC32) {
                continue;
            }
            int symbol = entries.i32(at + 12) * SYMBOL_SIZE;
            int section = symbols.u16(symbol + 6);
            boolean moves = symbols.i64(symbol + 8) < 0;
            if (type != R_PC32 && moves) {
                move(code, entries.i64(at) - start, type == R_64 ? 8 : 4, slide);
            } else if (type == R_PC32 && !moves && section != 0 && section != ABSOLUTE_SECTION) {
                // Per-CPU variables are numbered from 0, so the way to one from moved code is shorter.
                move(code, entries.i64(at) - start, 4, -slide);
            }
        }
    }

    /** Lists of addresses, each after a zero: of 64-bit words, of inverse ones until Linux 6.14, and of 32-bit ones. */
    private void applyAppended(long start, ByteBuffer code) {
        Bytes table = appended();
        int lists = 0;
        for (int at = 0; at + 4 <= table.length(); at += 4) {
            lists += table.i32(at) == 0 ? 1 : 0;
        }
        for (int at = 0, list = 0; at + 4 <= table.length(); at += 4) {
            if (table.i32(at) == 0) {
                list++;
            } else {
                move(code, table.i32(at) - start, list == 1 ? 8 : 4, list == 1 || list == lists ? slide : -slide);
            }
        }
    }

    private Bytes appended() {
        Bytes header = elf.file().slice(0, 64, ByteOrder.LITTLE_ENDIAN);
        long end = header.i64(0x28) + (long) header.u16(0x3a) * header.u16(0x3c);
        return elf.file().contains(end, 8)
                ? elf.file().slice(end, elf.file().size() - end, ByteOrder.LITTLE_ENDIAN)
                : Bytes.EMPTY;
    }

    private static void move(ByteBuffer code, long at, int size, long distance) {
        if (at >= 0 && at <= code.limit() - size && size == 8) {
            code.putLong((int) at, code.getLong((int) at) + distance);
        } else if (at >= 0 && at <= code.limit() - size) {
            code.putInt((int) at, code.getInt((int) at) + (int) distance);
        }
    }
}
