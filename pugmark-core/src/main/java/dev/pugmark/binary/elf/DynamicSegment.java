package dev.pugmark.binary.elf;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the dynamic linker reads. It stands in for the sections of a file that has lost their headers. */
public final class DynamicSegment {
    private static final long PLT_RELOCATIONS_SIZE = 2;
    private static final long PLT_GOT = 3;
    private static final long HASH = 4;
    private static final long STRINGS = 5;
    private static final long SYMBOLS = 6;
    private static final long RELA = 7;
    private static final long STRINGS_SIZE = 10;
    private static final long PLT_RELOCATION_KIND = 20;
    private static final long PLT_RELOCATIONS = 23;
    private static final long GNU_HASH = 0x6ffffef5;

    private final ElfFile elf;
    private final Long2LongOpenHashMap values = new Long2LongOpenHashMap();

    private DynamicSegment(ElfFile elf, Bytes entries) {
        this.elf = elf;
        int word = elf.wordSize();
        for (int at = 0; entries.contains(at, 2L * word) && entries.unsigned(at, word) != 0; at += 2 * word) {
            values.put(entries.unsigned(at, word), entries.unsigned(at + word, word));
        }
    }

    /** Null if the file has section headers, or no dynamic symbols. */
    public static @Nullable DynamicSegment inPlaceOfSections(ElfFile elf) {
        for (Segment segment : elf.sections().isEmpty() ? elf.segments() : List.<Segment>of()) {
            if (segment.type() == Segment.DYNAMIC) {
                DynamicSegment dynamic = new DynamicSegment(elf, elf.content(segment));
                return dynamic.values.containsKey(SYMBOLS) && dynamic.values.containsKey(STRINGS) ? dynamic : null;
            }
        }
        return null;
    }

    public Bytes symbols(int entrySize) {
        return at(SYMBOLS).slice(0, symbolCount() * entrySize);
    }

    public Bytes strings() {
        return at(STRINGS).slice(0, values.get(STRINGS_SIZE));
    }

    public Bytes pltRelocations() {
        return at(PLT_RELOCATIONS).slice(0, values.get(PLT_RELOCATIONS_SIZE));
    }

    public boolean pltHasAddends() {
        return values.get(PLT_RELOCATION_KIND) == RELA;
    }

    public long pltGot() {
        return values.get(PLT_GOT);
    }

    /** Only the hash tables tell. GNU's leaves out the undefined symbols, which a file that exports none has alone. */
    private long symbolCount() {
        if (values.containsKey(HASH) && elf.machine() != Machines.S390) {
            return at(HASH).u32(4);
        }
        Bytes table = at(GNU_HASH);
        Bytes buckets = table.slice(16 + table.u32(8) * elf.wordSize(), 4 * table.u32(0));
        long last = 0;
        for (int at = 0; at < buckets.length(); at += 4) {
            last = Math.max(last, buckets.u32(at));
        }
        if (last == 0) {
            // GNU ld puts the names right after the symbols.
            long room = (values.get(STRINGS) - values.get(SYMBOLS)) / (elf.wordSize() == Long.BYTES ? 24 : 16);
            return table.u32(4) > 1 || room <= 0 ? table.u32(4) : room;
        }
        Cursor chain = table.cursor(16 + table.u32(8) * elf.wordSize() + buckets.length() + 4 * (last - table.u32(4)));
        while ((chain.i32() & 1) == 0) {
            last++;
        }
        return last + 1;
    }

    private Bytes at(long tag) {
        return values.containsKey(tag) ? elf.contentAt(values.get(tag)) : Bytes.EMPTY;
    }
}
