package dev.pugmark.machine.image;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.binary.dwarf.DebugInfo;
import dev.pugmark.binary.dwarf.SourcePosition;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.binary.symbols.SymbolTable;
import java.util.List;
import java.util.Optional;
import java.util.function.LongUnaryOperator;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Names from an ELF file. */
record BinaryNames(
        String recordedPath,
        Binary binary,
        boolean hasCode,
        LongUnaryOperator addresses,
        Supplier<String> debugPlaces,
        SymbolTable stored)
        implements Names {
    /** For a file whose code is missing, or is not as it ran. */
    Names withoutCode() {
        return new BinaryNames(recordedPath, binary, false, addresses, debugPlaces, stored);
    }

    /** The recording's own symbols name what a stripped file does not. */
    Names withStored(SymbolTable table) {
        return new BinaryNames(recordedPath, binary, hasCode, addresses, debugPlaces, table);
    }

    @Override
    public @Nullable Binary code() {
        return hasCode ? binary : null;
    }

    @Override
    public long addressOf(long offset) {
        return addresses.applyAsLong(offset);
    }

    @Override
    public @Nullable Symbol symbolAt(long address) {
        Symbol own = binary.symbolAt(address);
        return own != null ? own : stored.at(address);
    }

    @Override
    public Finding whyUnnamed() {
        return binary.isStripped()
                ? Names.because("it is stripped")
                        .detail(
                                debugPlaces.get().isEmpty()
                                        ? ", and names no debug file"
                                        : ", and no debug file for it is in " + debugPlaces.get())
                        .remedy(DebugPackages.remedyFor(recordedPath))
                : Names.because("no symbol of " + binary.elf().file().name() + " covers them")
                        .consequence(". They may be in linker stubs or padding, or, with record -g, be false frames"
                                + " from a walk without frame pointers")
                        .remedy(", which record --call-graph auto avoids");
    }

    @Override
    public List<String> inlinedAt(long address) {
        Optional<DebugInfo> info = binary.debugInfo();
        if (info.isPresent()) {
            return isFolded(address) ? List.of() : info.get().inlinedAt(address);
        }
        List<SourcePosition> frames = binary.goFramesAt(address);
        return frames.size() < 2
                ? List.of()
                : frames.subList(0, frames.size() - 1).stream()
                        .map(frame -> requireNonNull(frame.function()))
                        .toList();
    }

    @Override
    public List<SourcePosition> sourceAt(long address) {
        Optional<DebugInfo> info = binary.debugInfo();
        List<SourcePosition> frames = info.isPresent() ? info.get().framesAt(address) : binary.goFramesAt(address);
        return frames.size() > 1 && isFolded(address) ? List.of(frames.getLast()) : frames;
    }

    /** DWARF describes only one of the folded functions, so what it says was inlined may never have run. */
    private boolean isFolded(long address) {
        Symbol symbol = binary.symbols().at(address);
        return symbol != null && !symbol.foldedRawNames().isEmpty();
    }
}
