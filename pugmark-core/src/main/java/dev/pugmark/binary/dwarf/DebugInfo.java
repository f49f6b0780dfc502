package dev.pugmark.binary.dwarf;

import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.base.bytes.Lazy;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The source positions and inlined functions of one ELF file. Safe for use by many threads. */
public final class DebugInfo {
    /** Reading all of this much DWARF takes about a second. */
    private static final int MOST_BYTES_SEARCHED = 64 << 20;

    private final Lazy<Set<String>> allDefinitions = Lazy.kept(this::readAllDefinitions);
    private final Map<Integer, Set<String>> definitionsByUnit = new ConcurrentHashMap<>();
    private final Map<Integer, FirstLines> firstLines = new ConcurrentHashMap<>();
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
    public List<SourcePosition> framesAt(long address) {
        Unit unit = usable ? units.at(address) : null;
        if (unit == null) {
            return List.of();
        }
        LineTable lines = unit.lines();
        SourcePosition position = lines.at(address);
        Unit described = entriesOf(unit);
        Scope scope = described.scopeAt(address);
        if (scope == null) {
            return position == null ? List.of() : List.of(position);
        }
        List<SourcePosition> frames = new ArrayList<>();
        String path = position == null ? null : position.file();
        int line = position == null ? 0 : position.line();
        for (; scope != null; scope = scope.caller) {
            frames.add(new SourcePosition(scope.name(described), path, line));
            path = lines.path(scope.callFile);
            line = scope.callLine;
        }
        return frames;
    }

    /** As {@link #framesAt}, but empty where no function is described. */
    public List<CompilerPosition> compilerPositionsAt(long address) {
        Unit unit = usable ? units.at(address) : null;
        if (unit == null) {
            return List.of();
        }
        LineTable.Row row = unit.lines().rowAt(address);
        int line = row == null ? 0 : row.line();
        int discriminator = row == null ? 0 : row.discriminator();
        Unit described = entriesOf(unit);
        List<CompilerPosition> frames = new ArrayList<>();
        for (Scope scope = described.scopeAt(address); scope != null; scope = scope.caller) {
            frames.add(new CompilerPosition(scope.name(described), scope.firstLine(described), line, discriminator));
            line = scope.callLine;
            discriminator = scope.callDiscriminator(described);
        }
        return frames;
    }

    /**
     * The names of the inlined functions at a link-time address, innermost first, without the real function and
     * without those whose name is unknown. Each is a linkage name, or one that is built from the scopes around the function. Throws as {@link #framesAt} does.
     */
    public List<String> inlinedAt(long address) {
        Unit linked = usable ? units.at(address) : null;
        Unit unit = linked == null ? null : entriesOf(linked);
        Scope scope = unit == null ? null : unit.scopeAt(address);
        if (linked == null || unit == null || scope == null || scope.caller == null) {
            return List.of();
        }
        List<String> names = new ArrayList<>();
        for (; scope.caller != null; scope = scope.caller) {
            String name = scope.qualifiedName(
                    unit, () -> firstLines.computeIfAbsent(linked.start, _ -> new FirstLines(unit, linked.lines())));
            if (name != null) {
                names.add(name);
            }
        }
        return names;
    }

    /**
     * The symbols' names of the functions that are defined in the unit at an address, or in any unit. Null if that
     * cannot be told. Throws as {@link #framesAt} does.
     */
    public @Nullable Set<String> functionsDefined(long address, boolean inAnyUnit) {
        Unit linked = usable ? units.at(address) : null;
        if (linked == null) {
            return null;
        } else if (Definitions.isAssembler(linked)) {
            return Set.of();
        }
        // With only line tables, clang leaves out most functions. A split unit that is missing has none.
        Unit unit = entriesOf(linked);
        if (!unit.describesTypes()) {
            return null;
        } else if (inAnyUnit) {
            return file.info.get().length() > MOST_BYTES_SEARCHED || !unit.equals(linked) ? null : allDefinitions.get();
        }
        return definitionsByUnit.computeIfAbsent(linked.start, _ -> {
            Set<String> names = new HashSet<>();
            Definitions.addTo(names, unit);
            return names;
        });
    }

    /** Gives the rows of each stretch of code in the line tables, in order. Throws as {@link #framesAt} does. */
    public void forEachSequence(Consumer<List<LineRow>> action) {
        for (int offset : usable ? file.unitOffsets() : new int[0]) {
            if (!Unit.isWithoutCode(file.info.get(), offset)) {
                LineSequences.read(file.unitAt(offset), action);
            }
        }
    }

    private Set<String> readAllDefinitions() {
        Set<String> names = new HashSet<>();
        for (int offset : file.unitOffsets()) {
            if (!Unit.isWithoutCode(file.info.get(), offset)) {
                Definitions.addTo(names, file.unitAt(offset));
            }
        }
        return names;
    }

    private Unit entriesOf(Unit unit) {
        return splitUnits == null ? unit : splitUnits.entriesOf(unit);
    }
}
