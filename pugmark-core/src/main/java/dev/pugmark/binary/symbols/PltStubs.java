package dev.pugmark.binary.symbols;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Architectures;
import dev.pugmark.binary.elf.DynamicSegment;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Names the stubs through which a binary calls into libraries, as {@code name@plt}. No symbol table has them. */
public final class PltStubs {

    private static final int ORDERED_HEADER_SIZE = 32;

    private record Slot(long address, long symbol, long addend) {}

    private final ElfFile elf;
    private final Architecture arch;
    private final @Nullable ElfSymbols dynamic;
    private final SymbolTable.Builder table;
    private final List<Slot> stubs = new ArrayList<>();

    private PltStubs(ElfFile elf, Architecture arch, SymbolTable.Builder table) {
        this.arch = arch;
        this.elf = elf;
        this.dynamic = ElfSymbols.of(elf, Section.DYNSYM);
        this.table = table;
    }

    /** {@code resolverName} names the function at an address, for stubs that lead to an IFUNC of the same file. */
    public static void addTo(SymbolTable.Builder table, ElfFile elf, LongFunction<@Nullable String> resolverName) {
        Architecture arch = Architectures.of(elf);
        if (arch != null) {
            new PltStubs(elf, arch, table).add(resolverName);
        }
    }

    private void add(LongFunction<@Nullable String> resolverName) {
        table.namesFrom(index -> {
            Slot slot = stubs.get(index);
            String name = slot.symbol() != 0 && dynamic != null
                    ? dynamic.name(slot.symbol())
                    : resolverName.apply(slot.addend());
            return (name != null ? name : "*ABS*+0x" + Long.toHexString(slot.addend())) + "@plt";
        });
        if (arch.plt().orderedStubSize() != 0) {
            addOrdered(arch.plt().orderedStubSize());
        } else {
            addByJumps();
        }
    }

    /** Where stubs follow a header in the order of their relocations. */
    private void addOrdered(int stubSize) {
        Section plt = elf.section(".plt");
        if (plt != null && dynamic != null) {
            readSlots(".plt", (address, symbol, addend) -> {
                long at = plt.address() + ORDERED_HEADER_SIZE + (long) stubs.size() * stubSize;
                if (plt.contains(at)) {
                    addStub(at, stubSize, new Slot(address, symbol, addend));
                }
            });
        }
    }

    /** Each linker has its own tables, sizes and order, but a stub jumps through the slot that its relocation fills. */
    private void addByJumps() {
        Long2ObjectOpenHashMap<PltJumps.Stub> bySlot = PltJumps.bySlot(elf, arch.isa());
        SlotVisitor visitor = (address, symbol, addend) -> {
            PltJumps.Stub stub = bySlot.remove(address);
            if (stub != null) {
                addStub(stub.address(), stub.size(), new Slot(address, symbol, addend));
            }
        };
        readSlots(".plt", visitor);
        readSlots(".iplt", visitor);
        if (elf.section(".plt.got") != null || elf.section(".iplt") != null) {
            readSlots(".dyn", visitor);
        }
    }

    private void addStub(long address, int size, Slot slot) {
        table.add(address, size, SymbolTable.SIZED | SymbolTable.TYPED, stubs.size());
        stubs.add(slot);
    }

    private interface SlotVisitor {
        void visit(long address, long symbol, long addend);
    }

    private void readSlots(String suffix, SlotVisitor visitor) {
        DynamicSegment bare = suffix.equals(".plt") ? DynamicSegment.inPlaceOfSections(elf) : null;
        boolean hasAddends = bare != null ? bare.pltHasAddends() : elf.section(".rela" + suffix) != null;
        Bytes entries = bare != null ? bare.pltRelocations() : elf.content((hasAddends ? ".rela" : ".rel") + suffix);
        int word = elf.wordSize();
        int entrySize = word * (hasAddends ? 3 : 2);
        boolean all = !suffix.equals(".dyn");
        // Linkers put the relative relocations first, and there can be a million: none of them is behind a stub.
        int first = all ? 0 : firstWithSymbol(entries, entrySize);
        for (int at = first; at <= entries.length() - entrySize; at += entrySize) {
            visitor.visit(
                    entries.unsigned(at, word),
                    symbolOf(entries, at),
                    hasAddends ? entries.unsigned(at + 2 * word, word) : 0);
        }
    }

    private int firstWithSymbol(Bytes entries, int entrySize) {
        int at = (entries.length() / entrySize - 1) * entrySize;
        int relative = arch.plt().relativeRelocation();
        while (at >= 0 && entries.unsigned(at + elf.wordSize(), elf.wordSize()) != relative) {
            at -= entrySize;
        }
        return at + entrySize;
    }

    private long symbolOf(Bytes entries, int at) {
        return entries.unsigned(at + elf.wordSize(), elf.wordSize()) >>> (elf.wordSize() == 8 ? 32 : 8);
    }
}
