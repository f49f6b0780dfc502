package dev.pugmark.binary.dwarf;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.base.bytes.Lazy;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The DWARF sections of one ELF file, each unpacked on first use, and its units. */
final class DebugFile {
    final Lazy<Bytes> info;
    final Lazy<Bytes> abbrev;
    final Lazy<Bytes> aranges;
    final Lazy<Bytes> line;
    final Lazy<Bytes> str;
    final Lazy<Bytes> lineStr;
    final Lazy<Bytes> strOffsets;
    final Lazy<Bytes> addr;
    final Lazy<Bytes> ranges;
    final Lazy<Bytes> rnglists;
    final @Nullable DebugFile supplement;

    /** Set if these are the sections of a split unit. */
    final @Nullable Unit skeleton;

    private final List<Section> code;
    private final Lazy<int[]> unitOffsets = Lazy.kept(this::findUnits);
    private final Map<Long, Lazy<Unit>> units = new ConcurrentHashMap<>();
    private final Map<Long, Lazy<Abbreviations>> abbreviations = new ConcurrentHashMap<>();

    DebugFile(ElfFile elf, @Nullable DebugFile supplement) {
        this.supplement = supplement;
        skeleton = null;
        code = new ArrayList<>();
        info = section(elf, ".debug_info");
        abbrev = section(elf, ".debug_abbrev");
        aranges = section(elf, ".debug_aranges");
        line = section(elf, ".debug_line");
        str = section(elf, ".debug_str");
        lineStr = section(elf, ".debug_line_str");
        strOffsets = section(elf, ".debug_str_offsets");
        addr = section(elf, ".debug_addr");
        ranges = section(elf, ".debug_ranges");
        rnglists = section(elf, ".debug_rnglists");
        for (Section section : elf.sections()) {
            if (section.isAllocated() && section.isExecutable()) {
                code.add(section);
            }
        }
    }

    /** The parts of a split unit. What a linker must relocate stays with its skeleton. */
    DebugFile(Unit skeleton, Bytes info, Bytes abbrev, Bytes str, Bytes strOffsets, Bytes rnglists) {
        this.skeleton = skeleton;
        this.info = Lazy.kept(() -> info);
        this.abbrev = Lazy.kept(() -> abbrev);
        this.str = Lazy.kept(() -> str);
        this.strOffsets = Lazy.kept(() -> strOffsets);
        this.rnglists = Lazy.kept(() -> rnglists);
        DebugFile linked = skeleton.file;
        supplement = null;
        aranges = linked.aranges;
        line = linked.line;
        lineStr = linked.lineStr;
        addr = linked.addr;
        ranges = linked.ranges;
        code = linked.code;
    }

    private static Lazy<Bytes> section(ElfFile elf, String name) {
        return Lazy.kept(() -> elf.content(name));
    }

    /**
     * Linkers keep the description of code that they discard, and give it an address near 0 or -1. Such a range may
     * reach into real code, but does not start there.
     */
    boolean isCode(long address) {
        for (int i = 0; i < code.size(); i++) {
            if (code.get(i).contains(address)) {
                return true;
            }
        }
        return false;
    }

    /** The unit whose header is at this offset of {@code .debug_info}. */
    Unit unitAt(long offset) {
        Lazy<Unit> unit = units.get(offset);
        if (unit == null) {
            unit = units.computeIfAbsent(offset, _ -> Lazy.kept(() -> new Unit(this, offset)));
        }
        return unit.get();
    }

    Unit unitContaining(long offset) {
        info.get().require(offset, 1);
        int[] offsets = unitOffsets();
        int found = Arrays.binarySearch(offsets, (int) offset);
        return unitAt(offsets[found >= 0 ? found : -found - 2]);
    }

    /** Where the units start. If one has a damaged length, it is the last. */
    int[] unitOffsets() {
        return unitOffsets.get();
    }

    private int[] findUnits() {
        IntArrayList offsets = new IntArrayList();
        Cursor in = info.get().cursor(0);
        try {
            while (in.remaining() > 0) {
                offsets.add(in.position());
                in.seek(Extent.read(in).end());
            }
        } catch (DamagedInputException _) {
            // Whoever opens the last unit meets the damage again, and the units before it stay usable.
        }
        return offsets.toIntArray();
    }

    /** Units may share a table: after {@code dwz}, thousands do. */
    Lazy<Abbreviations> abbreviationsAt(long offset, Encoding encoding) {
        abbrev.get().require(offset, 1);
        return abbreviations.computeIfAbsent(
                offset << 32 | encoding.key(),
                _ -> Lazy.droppable(() -> new Abbreviations(abbrev.get().cursor(offset), encoding)));
    }
}
