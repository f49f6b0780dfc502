package dev.pugmark.binary.dwarf;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Lazy;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Leads from a skeleton to its split unit, in a package or a file of its own (DWARF 5, sections 7.3.2 and 7.3.5). */
final class SplitUnits {
    private static final int INDEX_HEADER_SIZE = 16;
    // Columns of a package's index. Before DWARF 5 the last is of macros, and is then not read.
    private static final int INFO = 1;
    private static final int ABBREV = 3;
    private static final int STR_OFFSETS = 6;
    private static final int RNGLISTS = 8;

    private final SplitFiles files;
    private final Lazy<Optional<ElfFile>> packageFile;
    private final Map<Integer, Lazy<Unit>> bySkeleton = new ConcurrentHashMap<>();

    SplitUnits(SplitFiles files) {
        this.files = files;
        packageFile = Lazy.kept(() -> Optional.ofNullable(files.packageFile()));
    }

    /** The unit that describes the functions: the same one, unless that is a skeleton whose other half is found. */
    Unit entriesOf(Unit unit) {
        return unit.root.has(Attribute.DWO_NAME)
                ? bySkeleton
                        .computeIfAbsent(unit.start, _ -> Lazy.kept(() -> find(unit)))
                        .get()
                : unit;
    }

    private Unit find(Unit skeleton) {
        Optional<ElfFile> packed = packageFile.get();
        Unit found = packed.isPresent() ? inPackage(packed.get(), skeleton) : null;
        if (found == null) {
            ElfFile own = files.unitFile(pathOf(skeleton), skeleton.splitId, elf -> inOwnFile(elf, skeleton) != null);
            found = own == null ? null : inOwnFile(own, skeleton);
        }
        return found != null ? found : skeleton;
    }

    private static String pathOf(Unit skeleton) {
        String name = String.valueOf(skeleton.string(skeleton.root, Attribute.DWO_NAME));
        String folder = skeleton.string(skeleton.root, Attribute.COMP_DIR);
        return folder == null || name.startsWith("/") ? name : folder + "/" + name;
    }

    private static @Nullable Unit inOwnFile(ElfFile elf, Unit skeleton) {
        // GCC gives each type unit a section of its own, with the same name.
        for (Section section : elf.sections().reversed()) {
            Unit found = section.name().equals(".debug_info.dwo")
                    ? unitIn(
                            new DebugFile(
                                    skeleton,
                                    elf.content(section),
                                    elf.content(".debug_abbrev.dwo"),
                                    elf.content(".debug_str.dwo"),
                                    elf.content(".debug_str_offsets.dwo"),
                                    elf.content(".debug_rnglists.dwo")),
                            skeleton.splitId)
                    : null;
            if (found != null) {
                return found;
            }
        }
        return null;
    }

    private static @Nullable Unit inPackage(ElfFile elf, Unit skeleton) {
        Bytes index = elf.content(".debug_cu_index");
        long row = index.length() == 0 ? 0 : rowOf(index, skeleton.splitId);
        return row == 0
                ? null
                : unitIn(
                        new DebugFile(
                                skeleton,
                                part(elf.content(".debug_info.dwo"), index, row, INFO),
                                part(elf.content(".debug_abbrev.dwo"), index, row, ABBREV),
                                elf.content(".debug_str.dwo"),
                                part(elf.content(".debug_str_offsets.dwo"), index, row, STR_OFFSETS),
                                part(elf.content(".debug_rnglists.dwo"), index, row, RNGLISTS)),
                        skeleton.splitId);
    }

    /** Rows count from 1; 0 if the hash table lacks the id. */
    private static long rowOf(Bytes index, long id) {
        long slots = index.u32(12);
        index.require(INDEX_HEADER_SIZE, 12 * slots);
        long slot = id;
        for (long tried = 0; tried < slots; tried++, slot += id >>> 32 | 1) {
            slot &= slots - 1;
            long row = index.cursor(INDEX_HEADER_SIZE + 8 * slots + 4 * slot).u32();
            if (row == 0 || index.cursor(INDEX_HEADER_SIZE + 8 * slot).i64() == id) {
                return row;
            }
        }
        return 0;
    }

    /** After the hash table come the names of the columns, a row of offsets for each unit, and then rows of sizes. */
    private static Bytes part(Bytes section, Bytes index, long row, int kind) {
        long columns = index.u32(4);
        long names = INDEX_HEADER_SIZE + 12 * index.u32(12);
        for (long column = 0; column < columns && section.length() > 0; column++) {
            if (index.cursor(names + 4 * column).u32() == kind) {
                long offsetAt = names + 4 * (row * columns + column);
                return section.slice(
                        index.cursor(offsetAt).u32(),
                        index.cursor(offsetAt + 4 * columns * index.u32(8)).u32());
            }
        }
        return Bytes.EMPTY;
    }

    private static @Nullable Unit unitIn(DebugFile file, long id) {
        for (int offset : file.unitOffsets()) {
            if (!Unit.isWithoutCode(file.info.get(), offset) && file.unitAt(offset).splitId == id) {
                return file.unitAt(offset);
            }
        }
        return null;
    }
}
