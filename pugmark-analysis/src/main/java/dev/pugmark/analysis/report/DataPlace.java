package dev.pugmark.analysis.report;

import static java.util.Objects.requireNonNull;

import dev.pugmark.binary.elf.Segment;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Binary;
import dev.pugmark.machine.image.Images;
import dev.pugmark.machine.image.Names;
import dev.pugmark.machine.state.AddressSpace;
import dev.pugmark.machine.state.Mapping;
import dev.pugmark.pass.ResolvedSample;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a sample's data address lies in. */
public final class DataPlace {
    /** A symbol, and how far into it an address is. */
    public record Variable(Symbol symbol, long offset) {}

    /** How far from a variable's mapping that of its program's code can be, counted in mappings. */
    private static final int NEIGHBOURS = 4;

    private DataPlace() {}

    static String mapping(ResolvedSample sample) {
        long address = sample.fields().address;
        if (address == 0) {
            return MemoryKeys.ABSENT;
        }
        Mapping mapping = sample.task().user().find(address);
        if (mapping != null
                && mapping.image().path().startsWith("/")
                && !mapping.image().path().startsWith("//")) {
            return mapping.image().shortName();
        }
        // Zeroed variables lie in anonymous memory after their file.
        Mapping code = codeAround(sample.task().user(), address);
        if (code != null) {
            return code.image().shortName();
        }
        return mapping != null
                ? mapping.generated() != null ? "anon" : mapping.image().shortName()
                : address < 0 ? "[kernel]" : "[unknown]";
    }

    static String symbol(ResolvedSample sample) {
        long address = sample.fields().address;
        if (address == 0) {
            return MemoryKeys.ABSENT;
        }
        Variable variable = variableAt(sample, address);
        return variable == null ? "[no symbol]" : variable.symbol.name();
    }

    /** Null on the heap, on a stack, and wherever else no symbol is. */
    public static @Nullable Variable variableAt(ResolvedSample sample, long address) {
        Mapping code = codeAround(sample.task().user(), address);
        return code != null ? in(code.image().names(), linkAddress(code, address)) : inKernel(sample, address);
    }

    private static @Nullable Variable in(Names names, long linkAddress) {
        Symbol symbol = names.symbolAt(linkAddress);
        return symbol == null ? null : new Variable(symbol, linkAddress - symbol.start());
    }

    /** The kernel's variables follow its code, outside the mapping that is recorded for it. */
    private static @Nullable Variable inKernel(ResolvedSample sample, long address) {
        for (Mapping mapping : address < 0 ? sample.task().kernel().mappings() : List.<Mapping>of()) {
            if (mapping.image().path().equals(Images.HOST_KERNEL)
                    && Long.compareUnsigned(address, mapping.start()) >= 0) {
                Names names = mapping.image().names();
                return in(names, names.addressOf(address));
            }
        }
        return null;
    }

    /** The code of the binary that has a segment at this address. Data mappings need not have been recorded. */
    private static @Nullable Mapping codeAround(AddressSpace space, long address) {
        List<Mapping> mappings = space.mappings();
        int index = space.indexAtOrAfter(address);
        for (int i = Math.max(0, index - NEIGHBOURS); i < Math.min(mappings.size(), index + NEIGHBOURS); i++) {
            Mapping mapping = mappings.get(i);
            Binary binary = mapping.executable() && mapping.generated() == null
                    ? mapping.image().names().code()
                    : null;
            if (binary != null && binary.elf().loads(linkAddress(mapping, address))) {
                return mapping;
            }
        }
        return null;
    }

    private static long linkAddress(Mapping code, long address) {
        Binary binary = requireNonNull(code.image().names().code());
        // The mapping starts at a page, which can be before its segment does.
        for (Segment segment : binary.elf().segments()) {
            if (segment.type() == Segment.LOAD
                    && segment.isExecutable()
                    && segment.offset() + segment.fileSize() > code.offset()) {
                return code.offsetOf(address) - segment.offset() + segment.address();
            }
        }
        return -1;
    }
}
