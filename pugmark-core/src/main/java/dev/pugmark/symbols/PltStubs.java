package dev.pugmark.symbols;

import dev.pugmark.bytes.Bytes;
import dev.pugmark.elf.ElfFile;
import dev.pugmark.elf.Machines;
import dev.pugmark.elf.Section;
import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;
import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Names the stubs through which a binary calls into libraries, as {@code name@plt}. No symbol table has them. */
public final class PltStubs {
    private static final int X86_RELATIVE = 8;

    /** Where stubs follow a header in the order of their relocations. */
    private record Layout(int headerSize, int stubSize) {}

    private static final Map<Integer, Layout> ORDERED = Map.of(
            Machines.AARCH64, new Layout(32, 16),
            Machines.ARM, new Layout(20, 12),
            Machines.S390, new Layout(32, 32),
            Machines.RISCV, new Layout(32, 16));

    private record Slot(long address, long symbol, long addend) {}

    private final ElfFile elf;
    private final ElfSymbols dynamic;
    private final SymbolTable.Builder table;
    private final List<Slot> stubs = new ArrayList<>();

    private PltStubs(ElfFile elf, ElfSymbols dynamic, SymbolTable.Builder table) {
        this.elf = elf;
        this.dynamic = dynamic;
        this.table = table;
    }

    /** {@code resolverName} names the function at an address, for stubs that lead to an IFUNC of the same file. */
    public static void addTo(SymbolTable.Builder table, ElfFile elf, LongFunction<@Nullable String> resolverName) {
        ElfSymbols dynamic = ElfSymbols.of(elf, Section.DYNSYM);
        if (dynamic != null) {
            new PltStubs(elf, dynamic, table).add(resolverName);
        }
    }

    private void add(LongFunction<@Nullable String> resolverName) {
        table.namesFrom(index -> {
            Slot slot = stubs.get(index);
            String name = slot.symbol() != 0 ? dynamic.name(slot.symbol()) : resolverName.apply(slot.addend());
            return (name != null ? name : "*ABS*+0x" + Long.toHexString(slot.addend())) + "@plt";
        });
        Layout layout = ORDERED.get(elf.machine());
        if (layout != null) {
            addOrdered(layout);
        } else if (elf.machine() == Machines.X86_64 || elf.machine() == Machines.X86) {
            addByJumps();
        }
    }

    private void addOrdered(Layout layout) {
        Section plt = elf.section(".plt");
        List<Slot> slots = new ArrayList<>();
        readSlots(".plt", (address, symbol, addend) -> slots.add(new Slot(address, symbol, addend)));
        if (plt == null || slots.isEmpty()) {
            return;
        }
        // Branch protection on arm64 makes each stub 24 bytes long.
        boolean guarded = elf.machine() == Machines.AARCH64 && plt.size() - layout.headerSize() == 24L * slots.size();
        int stubSize = guarded ? 24 : layout.stubSize();
        long at = plt.address() + layout.headerSize();
        for (int i = 0; i < slots.size() && plt.contains(at); i++, at += stubSize) {
            addStub(at, stubSize, slots.get(i));
        }
    }

    /** On x86 there are several tables and orders, but each stub jumps through the slot that its relocation fills. */
    private void addByJumps() {
        Long2LongOpenHashMap stubOfSlot = new Long2LongOpenHashMap();
        Long2IntOpenHashMap sizeOfStub = new Long2IntOpenHashMap();
        for (String name : List.of(".plt", ".plt.sec", ".plt.got", ".iplt")) {
            Section section = elf.sectionWithContent(name);
            if (section == null) {
                continue;
            }
            Bytes code = elf.content(section);
            int stubSize = name.equals(".plt.got") && code.length() >= 8 && code.u8(0) != 0xf3 ? 8 : 16;
            for (int at = 0; at + stubSize <= code.length(); at += stubSize) {
                stubOfSlot.put(slotOfJump(code, at, stubSize, section.address()), section.address() + at);
                sizeOfStub.put(section.address() + at, stubSize);
            }
        }
        stubOfSlot.remove(0);
        SlotVisitor visitor = (address, symbol, addend) -> {
            long stub = stubOfSlot.remove(address);
            if (stub != 0) {
                addStub(stub, sizeOfStub.get(stub), new Slot(address, symbol, addend));
            }
        };
        readSlots(".plt", visitor);
        if (elf.section(".plt.got") != null) {
            readSlots(".dyn", visitor);
        }
    }

    private long slotOfJump(Bytes code, int stub, int stubSize, long base) {
        int at = stub + (code.u8(stub) == 0xf3 ? 4 : 0); // endbr
        at += stubSize == 16 && code.u8(at) == 0x41 && code.u8(at + 1) == 0xbb ? 6 : 0; // mold's mov $index,%r11d
        at += code.u8(at) == 0xf2 ? 1 : 0; // bnd
        if (at + 6 > stub + stubSize || code.u8(at) != 0xff) {
            return 0;
        }
        if (code.u8(at + 1) == 0x25) {
            return elf.machine() == Machines.X86_64 ? base + at + 6 + code.i32(at + 2) : code.u32(at + 2);
        }
        Section got = elf.section(".got.plt") != null ? elf.section(".got.plt") : elf.section(".got");
        return code.u8(at + 1) == 0xa3 && got != null ? got.address() + code.i32(at + 2) : 0;
    }

    private void addStub(long address, int size, Slot slot) {
        table.add(address, size, SymbolTable.SIZED | SymbolTable.TYPED, stubs.size());
        stubs.add(slot);
    }

    private interface SlotVisitor {
        void visit(long address, long symbol, long addend);
    }

    private void readSlots(String suffix, SlotVisitor visitor) {
        boolean hasAddends = elf.section(".rela" + suffix) != null;
        Bytes entries = elf.content((hasAddends ? ".rela" : ".rel") + suffix);
        int word = elf.wordSize();
        int entrySize = word * (hasAddends ? 3 : 2);
        boolean all = suffix.equals(".plt");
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
        while (at >= 0 && (entries.u8(at + elf.wordSize()) != X86_RELATIVE || symbolOf(entries, at) != 0)) {
            at -= entrySize;
        }
        return at + entrySize;
    }

    private long symbolOf(Bytes entries, int at) {
        return entries.unsigned(at + elf.wordSize(), elf.wordSize()) >>> (elf.wordSize() == 8 ? 32 : 8);
    }
}
