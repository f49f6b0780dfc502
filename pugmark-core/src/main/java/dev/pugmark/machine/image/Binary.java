package dev.pugmark.machine.image;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.BytesInputStream;
import dev.pugmark.base.bytes.Compression;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.bytes.Lazy;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.binary.cfi.CallFrameTable;
import dev.pugmark.binary.dwarf.DebugInfo;
import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.binary.go.GoFunction;
import dev.pugmark.binary.go.GoTable;
import dev.pugmark.binary.symbols.ElfSymbols;
import dev.pugmark.binary.symbols.FoldedFunctions;
import dev.pugmark.binary.symbols.PltStubs;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.binary.symbols.SymbolTable;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An ELF file with its separate debug file, if it has one, and the tables that are read from them on demand. */
public final class Binary {
    private final ElfFile elf;
    private final @Nullable ElfFile debugFile;
    private final Findings findings;
    private final Lazy<SymbolTable> symbols = Lazy.kept(this::readSymbols);
    private final Lazy<SymbolTable> stubs = Lazy.kept(this::readStubs);
    private final Lazy<Optional<CallFrameTable>> callFrames = Lazy.kept(this::readCallFrames);
    private final Lazy<Optional<GoTable>> goTable = Lazy.kept(this::readGoTable);
    private final Lazy<Optional<DebugInfo>> debugInfo;

    Binary(ElfFile elf, @Nullable ElfFile debugFile, Function<ElfFile, DebugInfo> dwarfReader, Findings findings) {
        this.elf = elf;
        this.debugFile = debugFile;
        this.findings = findings;
        ElfFile withDwarf = debugFile != null && DebugInfo.isIn(debugFile) ? debugFile : elf;
        debugInfo = Lazy.kept(
                () -> DebugInfo.isIn(withDwarf) ? Optional.of(dwarfReader.apply(withDwarf)) : Optional.empty());
    }

    public ElfFile elf() {
        return elf;
    }

    public @Nullable ElfFile debugFile() {
        return debugFile;
    }

    public SymbolTable symbols() {
        return symbols.get();
    }

    @Nullable
    Symbol symbolAt(long address) {
        Symbol symbol = symbols().at(address);
        return symbol != null ? symbol : stubs.get().at(address);
    }

    long functionStartOf(long address) {
        Optional<CallFrameTable> table = callFrames.get();
        return table.isPresent() ? table.get().entryStart(address) : -1;
    }

    private Optional<CallFrameTable> readCallFrames() {
        Architecture arch = Architectures.forUnwinding(elf);
        return Optional.ofNullable(arch == null ? null : CallFrameTable.ehFrame(elf, arch));
    }

    public Optional<DebugInfo> debugInfo() {
        return debugInfo.get();
    }

    /** Innermost first, by the table that a Go program keeps when it is stripped; empty for any other. */
    List<SourcePosition> goFramesAt(long address) {
        List<SourcePosition> frames = new ArrayList<>();
        goTable.get()
                .ifPresent(table -> tolerating(() -> {
                    GoFunction function = table.functionAt(address);
                    frames.addAll(function == null ? List.of() : function.framesAt(address));
                }));
        return frames;
    }

    private Optional<GoTable> readGoTable() {
        AtomicReference<@Nullable GoTable> found = new AtomicReference<>();
        tolerating(() -> found.set(GoTable.in(elf)));
        return Optional.ofNullable(found.get());
    }

    boolean isStripped() {
        return elf.sectionWithContent(".symtab") == null
                && (debugFile == null || debugFile.sectionWithContent(".symtab") == null);
    }

    private SymbolTable readSymbols() {
        SymbolTable.Builder table = new SymbolTable.Builder();
        table.tellApartBy(new FoldedFunctions(elf, debugFile, this::debugInfo));
        tolerating(() -> {
            boolean full =
                    (debugFile != null && add(debugFile, Section.SYMTAB, table)) || add(elf, Section.SYMTAB, table);
            if (!full) {
                add(elf, Section.DYNSYM, table);
                addMiniDebugInfo(table);
                for (GoFunction function : goTable.get().map(GoTable::functions).orElse(List.of())) {
                    table.add(function.start(), function.end() - function.start(), function.name());
                }
            }
        });
        return table.build();
    }

    private SymbolTable readStubs() {
        SymbolTable.Builder table = new SymbolTable.Builder();
        tolerating(() -> PltStubs.addTo(table, elf, address -> {
            Symbol resolver = symbols().at(address);
            return resolver != null && resolver.start() == address ? resolver.rawName() : null;
        }));
        return table.build();
    }

    /** Fedora and Android keep the symbols that are not exported in a small xz-compressed ELF file inside the binary. */
    private void addMiniDebugInfo(SymbolTable.Builder table) {
        Bytes packed = elf.content(".gnu_debugdata");
        if (packed.length() > 0) {
            String name = elf.file().name() + " (.gnu_debugdata)";
            try (InputStream in = Compression.XZ.decompress(new BytesInputStream(packed))) {
                add(new ElfFile(MappedFile.spool(in, name).requireWhole()), Section.SYMTAB, table);
            } catch (IOException e) {
                throw Failures.of("cannot read " + name, e);
            }
        }
    }

    private boolean add(ElfFile from, int sectionType, SymbolTable.Builder table) {
        ElfSymbols found = ElfSymbols.of(from, sectionType);
        if (found != null) {
            found.addTo(table, elf);
        }
        return found != null;
    }

    private void tolerating(Runnable reading) {
        try {
            reading.run();
        } catch (PugmarkException e) {
            findings.add(FindingKind.DAMAGED_FILE
                    .about(elf.file().name(), e.getMessage())
                    .consequence("; some of its symbols are missing"));
        }
    }
}
