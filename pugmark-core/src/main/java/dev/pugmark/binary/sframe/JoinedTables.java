package dev.pugmark.binary.sframe;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.arch.RuleTable;
import dev.pugmark.binary.elf.ElfFile;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongArrays;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a linker that does not know SFrame (gold, lld, mold) makes of it: each object's table, one after another. */
final class JoinedTables implements RuleTable {
    private static final int ALIGNMENT = 8;
    private static final int MAX_TABLES = 1 << 17;
    private static final int MAX_ENTRIES = 1 << 21;

    private final List<SFrameTable> tables;
    private final int sectionLength;
    private final long[] starts;
    /** For each start, the number of a table in the upper half and that of its entry in the lower. */
    private final long[] places;

    private JoinedTables(List<SFrameTable> tables, int sectionLength) {
        this.tables = tables;
        this.sectionLength = sectionLength;
        LongArrayList foundStarts = new LongArrayList();
        LongArrayList foundPlaces = new LongArrayList();
        for (int table = 0; table < tables.size(); table++) {
            for (int index = 0; index < tables.get(table).entryCount(); index++) {
                SFrameTable.Entry entry = tables.get(table).entry(index);
                // The entries of functions that the linker dropped stay, at address 0.
                if (entry.size() != 0 && entry.start() != 0) {
                    foundStarts.add(entry.start());
                    foundPlaces.add((long) table << 32 | index);
                }
            }
        }
        starts = foundStarts.toLongArray();
        places = foundPlaces.toLongArray();
        LongArrays.quickSort(starts, places);
    }

    /** The tables of a section. One that the linker has made whole is used as it lies. */
    static RuleTable read(ElfFile elf, Bytes section, long address, Architecture arch) {
        boolean isLinked = elf.type() != ElfFile.RELOCATABLE;
        SFrameTable first = new SFrameTable(section, address, arch, isLinked);
        int at = nextTable(section, first.length());
        if (!isLinked || (at < 0 && first.isSorted())) {
            return first;
        }
        List<SFrameTable> tables = new ArrayList<>(List.of(first));
        long entries = first.entryCount();
        while (at >= 0 && tables.size() <= MAX_TABLES && entries <= MAX_ENTRIES) {
            SFrameTable table = new SFrameTable(section.slice(at), address + at, arch, true);
            tables.add(table);
            entries += table.entryCount();
            at = nextTable(section, at + table.length());
        }
        if (tables.size() > MAX_TABLES || entries > MAX_ENTRIES) {
            throw section.damaged(0, "the unmerged SFrame tables are over the limit of 131,072, or 2 million entries");
        }
        return new JoinedTables(tables, section.length());
    }

    /** The offset of the table that follows after padding, or -1. */
    private static int nextTable(Bytes section, int end) {
        for (int at = end; at - end < ALIGNMENT; at++) {
            if (SFrameTable.startsAt(section, at)) {
                return at;
            }
        }
        return -1;
    }

    @Override
    public @Nullable Rule ruleAt(long address) {
        int found = Arrays.binarySearch(starts, address);
        int rank = found >= 0 ? found : -found - 2;
        if (rank < 0) {
            return null;
        }
        SFrameTable table = tableOf(places[rank]);
        return table.ruleIn(table.entry((int) places[rank]), address);
    }

    @Override
    public void forEachRow(RowVisitor visitor) {
        long rowsLeft = (long) sectionLength + SFrameTable.MAX_REPEATED_ROWS;
        for (long place : places) {
            rowsLeft -= tableOf(place).visit((int) place, rowsLeft, visitor);
        }
    }

    private SFrameTable tableOf(long place) {
        return tables.get((int) (place >>> 32));
    }
}
