package dev.pugmark.stack.code;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Isa;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.binary.symbols.ElfSymbols;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells A32 from Thumb by a symbol, or else by the code itself: samples lack the processor's flags. */
final class ArmMode {
    /** The top four bits that most words of Thumb have. In A32 they are the rarer conditions. */
    private static final int THUMB_TOPS = 0b0010_1011_1111_0000;
    /** Half of all A32 instructions start with one of five bytes, and hardly any Thumb does. */
    private static final int A32_WEIGHT = 3;

    private static final int DECISIVE = 8;
    private static final int FARTHEST = 1024;

    private final LongSet symbols = new LongOpenHashSet();

    ArmMode(ElfFile elf) {
        for (int type : List.of(Section.SYMTAB, Section.DYNSYM)) {
            ElfSymbols table = ElfSymbols.of(elf, type);
            if (table != null) {
                table.forEach((_, value) -> symbols.add(value));
            }
        }
    }

    /** The symbol of a function in Thumb is odd. Null if the file itself has none there. */
    @Nullable
    Isa ofFunction(long start) {
        return symbols.contains(start | 1) ? Isa.T32 : symbols.contains(start) ? Isa.A32 : null;
    }

    /** Goes by the nearest words from {@code start} up to {@code end}; without a function's bounds, by those that follow. */
    static Isa at(Bytes code, int at, int start, int end) {
        if (at % 4 != 0 || (start >= 0 && start % 4 != 0)) {
            return Isa.T32;
        }
        int lead = 0;
        for (int distance = 0; distance < FARTHEST && Math.abs(lead) < DECISIVE; distance += 4) {
            lead += at + distance + 4 <= end ? vote(code.i32(at + distance)) : 0;
            int before = at - distance - 4;
            lead += start >= 0 && before >= start ? vote(code.i32(before)) : 0;
            if (start < 0 && at + distance + 4 <= end && isA32Return(code.i32(at + distance)) && lead > 0) {
                break;
            }
        }
        return lead > 0 ? Isa.A32 : Isa.T32;
    }

    private static int vote(int word) {
        int top = word >>> 24;
        boolean isA32 =
                (top >= 0xe1 && top <= 0xe5) || isA32Return(word) || word >>> 20 == 0xebf; // a bl that leads back
        return isA32 ? A32_WEIGHT : -(THUMB_TOPS >> (top >> 4) & 1);
    }

    /** {@code bx lr}, or a {@code pop} of the PC. */
    private static boolean isA32Return(int word) {
        return word == 0xe12fff1e || word == 0xe49df004 || (word & 0xfffff00f) == 0xe8bd8000;
    }
}
