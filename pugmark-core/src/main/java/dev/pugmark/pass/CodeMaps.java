package dev.pugmark.pass;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.machine.image.Binary;
import dev.pugmark.machine.image.GeneratedCode;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.state.AddressSpace;
import dev.pugmark.machine.state.Mapping;
import dev.pugmark.stack.unwind.CodeMap;
import dev.pugmark.stack.unwind.CodeRegion;
import dev.pugmark.stack.unwind.SymbolFunctions;
import dev.pugmark.stack.unwind.UnwindTables;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Shows a process's mappings to the unwinder. The tables of each binary are shared by all threads. */
final class CodeMaps {
    private static final int REMEMBERED = 256;

    private final Map<Image, Optional<UnwindTables>> tables;
    private final Findings findings;
    private final IdentityHashMap<AddressSpace, CodeMap> recent = new IdentityHashMap<>();

    CodeMaps(Map<Image, Optional<UnwindTables>> sharedTables, Findings findings) {
        this.tables = sharedTables;
        this.findings = findings;
    }

    CodeMap of(AddressSpace space) {
        CodeMap map = recent.get(space);
        if (map == null) {
            if (recent.size() == REMEMBERED) {
                recent.clear();
            }
            map = address -> {
                Mapping mapping = space.find(address);
                return mapping == null || !mapping.executable() ? null : new Region(mapping);
            };
            recent.put(space, map);
        }
        return map;
    }

    private Optional<UnwindTables> read(Image image) {
        Binary binary = image.names().code();
        return binary == null
                ? Optional.empty()
                : Optional.of(new UnwindTables(
                        binary.elf(), binary::debugFile, new SymbolFunctions(binary::symbols), findings::add));
    }

    private final class Region implements CodeRegion {
        private final Mapping mapping;

        Region(Mapping mapping) {
            this.mapping = mapping;
        }

        @Override
        public @Nullable UnwindTables tables() {
            if (isGenerated()) {
                return null;
            }
            Optional<UnwindTables> known = tables.get(mapping.image());
            return (known != null ? known : tables.computeIfAbsent(mapping.image(), CodeMaps.this::read)).orElse(null);
        }

        @Override
        public long linkAddress(long address) {
            return isGenerated() ? address : mapping.image().names().addressOf(mapping.offsetOf(address));
        }

        @Override
        public boolean isGenerated() {
            return mapping.generated() != null;
        }

        @Override
        public @Nullable Rule generatedRule(long address, Architecture arch) {
            GeneratedCode code = mapping.generated();
            return code == null ? null : code.ruleAt(address, arch);
        }

        @Override
        public Bytes generatedCode(long address, boolean isReturn, Architecture arch) {
            GeneratedCode code = mapping.generated();
            return code == null ? Bytes.EMPTY : code.codeAt(address, isReturn, arch);
        }

        @Override
        public boolean isStillMade() {
            GeneratedCode code = mapping.generated();
            return code != null && code.isStillMade();
        }
    }
}
