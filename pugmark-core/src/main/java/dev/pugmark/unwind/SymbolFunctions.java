package dev.pugmark.unwind;

import dev.pugmark.bytes.Bytes;
import dev.pugmark.elf.ElfFile;
import dev.pugmark.elf.Section;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The functions that a 64-bit file's own symbols name, for use without a recording. A symbol must have a size. */
public final class SymbolFunctions implements Functions {
    private static final int SYMBOL_SIZE = 24;
    private static final int FUNCTION = 2;
    private static final int INDIRECT_FUNCTION = 10;

    private record Extent(long start, long end, Bytes names, long nameAt) {}

    private final TreeMap<Long, Extent> byStart = new TreeMap<>();

    public SymbolFunctions(ElfFile elf) {
        List<Section> sections = elf.sections();
        for (Section section : sections) {
            boolean hasSymbols = section.type() == Section.SYMTAB || section.type() == Section.DYNSYM;
            if (hasSymbols && elf.wordSize() == 8 && section.link() >= 0 && section.link() < sections.size()) {
                addAll(elf.content(section), elf.content(sections.get(section.link())));
            }
        }
    }

    private void addAll(Bytes symbols, Bytes names) {
        for (int at = 0; symbols.contains(at, SYMBOL_SIZE); at += SYMBOL_SIZE) {
            int type = symbols.u8(at + 4) & 0xf;
            boolean isDefined = symbols.u16(at + 6) != 0;
            long start = symbols.i64(at + 8);
            long size = symbols.i64(at + 16);
            if ((type == FUNCTION || type == INDIRECT_FUNCTION) && isDefined && size > 0) {
                byStart.putIfAbsent(start, new Extent(start, start + size, names, symbols.u32(at)));
            }
        }
    }

    @Override
    public long startOf(long linkAddress) {
        Extent function = at(linkAddress);
        return function == null ? -1 : function.start;
    }

    @Override
    public long endOf(long linkAddress) {
        Extent function = at(linkAddress);
        return function == null ? -1 : function.end;
    }

    /** The symbol of the function that holds this address, or null. */
    @Nullable
    String nameAt(long linkAddress) {
        Extent function = at(linkAddress);
        return function == null || !function.names.contains(function.nameAt, 1)
                ? null
                : function.names.string(function.nameAt);
    }

    private @Nullable Extent at(long address) {
        Map.Entry<Long, Extent> before = byStart.floorEntry(address);
        return before == null || address >= before.getValue().end ? null : before.getValue();
    }
}
