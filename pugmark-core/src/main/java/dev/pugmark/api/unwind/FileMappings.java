package dev.pugmark.api.unwind;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.stack.unwind.CodeMap;
import dev.pugmark.stack.unwind.CodeRegion;
import dev.pugmark.stack.unwind.SymbolFunctions;
import dev.pugmark.stack.unwind.UnwindTables;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The mappings that were given to a {@link StackUnwinder}. */
final class FileMappings implements CodeMap {
    /** {@code file} is null for generated code. */
    record Mapping(
            long start, long end, long fileOffset, @Nullable Path file) {}

    private record Binary(ElfFile elf, UnwindTables tables) {}

    private record Region(Mapping mapping, @Nullable Binary binary) implements CodeRegion {
        @Override
        public @Nullable UnwindTables tables() {
            return binary == null ? null : binary.tables;
        }

        @Override
        public long linkAddress(long address) {
            return binary == null ? -1 : binary.elf.addressOf(address - mapping.start + mapping.fileOffset);
        }

        @Override
        public boolean isGenerated() {
            return mapping.file == null;
        }
    }

    private final List<Mapping> mappings;
    private final Consumer<Finding> warnings;
    private final Map<Path, Optional<Binary>> binaries = new HashMap<>();

    FileMappings(List<Mapping> mappings, Consumer<Finding> warnings) {
        this.mappings = List.copyOf(mappings);
        this.warnings = warnings;
    }

    @Override
    public @Nullable CodeRegion regionAt(long address) {
        for (Mapping mapping : mappings.reversed()) {
            if (Long.compareUnsigned(address - mapping.start, mapping.end - mapping.start) < 0) {
                Path file = mapping.file;
                return new Region(
                        mapping,
                        file == null
                                ? null
                                : binaries.computeIfAbsent(file, this::open).orElse(null));
            }
        }
        return null;
    }

    private Optional<Binary> open(Path file) {
        try {
            ElfFile elf = ElfFile.open(file);
            return Optional.of(new Binary(elf, new UnwindTables(elf, () -> null, new SymbolFunctions(elf), warnings)));
        } catch (PugmarkException e) {
            warnings.accept(FindingKind.CODE_ABSENT.about(file.toString(), String.valueOf(e.getMessage())));
            return Optional.empty();
        }
    }
}
