package dev.pugmark.dwarf;

import dev.pugmark.bytes.Cursor;
import dev.pugmark.elf.ElfFile;
import dev.pugmark.elf.Section;
import dev.pugmark.model.BuildId;
import dev.pugmark.model.SourceFrame;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The source positions and inlined functions of one ELF file. Safe for use by many threads. */
public final class DebugInfo {
    private final boolean usable;
    private final DebugFile file;
    private final UnitsByAddress units;
    private final @Nullable SplitUnits splitUnits;

    /**
     * The file into which {@code dwz} moved what several debug files share.
     *
     * @param path absolute, or relative to the folder of the file that names it
     * @param buildId its build id, or for {@code .debug_sup} its checksum
     */
    public record Supplement(String path, @Nullable BuildId buildId) {}

    /** Of split DWARF it knows only what the linker kept. */
    public DebugInfo(ElfFile elf, @Nullable ElfFile supplement) {
        this(elf, supplement, null);
    }

    /** Parses nothing yet. Without the supplement that a file asks for, the names kept there are unknown. */
    public DebugInfo(ElfFile elf, @Nullable ElfFile supplement, @Nullable SplitFiles splitFiles) {
        splitUnits = splitFiles == null ? null : new SplitUnits(splitFiles);
        usable = isIn(elf);
        file = new DebugFile(elf, supplement == null ? null : new DebugFile(supplement, null));
        units = new UnitsByAddress(file);
    }

    /** Whether the file has DWARF that can be used. That of a relocatable object cannot: its offsets are not final. */
    public static boolean isIn(ElfFile elf) {
        Section info = elf.sectionWithContent(".debug_info");
        return elf.type() != ElfFile.RELOCATABLE && info != null && info.size() != 0;
    }

    /** The supplement that the file refers to, if any. Throws {@link DamagedInputException} if the link is damaged. */
    public static @Nullable Supplement supplementOf(ElfFile elf) {
        Cursor link = elf.content(".gnu_debugaltlink").cursor(0);
        if (link.remaining() > 0) {
            return new Supplement(link.string(), identity(link, link.remaining()));
        }
        Cursor standard = elf.content(".debug_sup").cursor(0);
        if (standard.remaining() == 0) {
            return null;
        }
        standard.skip(2); // version
        boolean isItselfTheSupplement = standard.u8() != 0;
        return isItselfTheSupplement ? null : new Supplement(standard.string(), identity(standard, standard.uleb()));
    }

    private static @Nullable BuildId identity(Cursor in, long length) {
        return length == 0 ? null : BuildId.of(in.bytes().toArray(in.position(), length));
    }

    /**
     * The functions at a link-time address, from the innermost inlined one to the real one; empty if nothing is known.
     * The position of each outer frame is that of its call. Throws {@link DamagedInputException} if the DWARF for this
     * address is damaged.
     */
    public List<SourceFrame> framesAt(long address) {
        Unit unit = usable ? units.at(address) : null;
        if (unit == null) {
            return List.of();
        }
        LineTable lines = unit.lines();
        SourceFrame position = lines.at(address);
        Unit described = entriesOf(unit);
        Scope scope = described.scopeAt(address);
        if (scope == null) {
            return position == null ? List.of() : List.of(position);
        }
        List<SourceFrame> frames = new ArrayList<>();
        String path = position == null ? null : position.file();
        int line = position == null ? 0 : position.line();
        for (; scope != null; scope = scope.caller) {
            frames.add(new SourceFrame(scope.name(described), path, line));
            path = lines.path(scope.callFile);
            line = scope.callLine;
        }
        return frames;
    }

    /**
     * The names of the inlined functions at a link-time address, innermost first, without the real function and
     * without those whose name is unknown. Reads no line table. Throws as {@link #framesAt} does.
     */
    public List<String> inlinedAt(long address) {
        Unit linked = usable ? units.at(address) : null;
        Unit unit = linked == null ? null : entriesOf(linked);
        Scope scope = unit == null ? null : unit.scopeAt(address);
        if (unit == null || scope == null || scope.caller == null) {
            return List.of();
        }
        List<String> names = new ArrayList<>();
        for (; scope.caller != null; scope = scope.caller) {
            String name = scope.name(unit);
            if (name != null) {
                names.add(name);
            }
        }
        return names;
    }

    private Unit entriesOf(Unit unit) {
        return splitUnits == null ? unit : splitUnits.entriesOf(unit);
    }
}
