package dev.pugmark.binary.symbols;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.HeapLimit;
import dev.pugmark.binary.elf.DynamicSegment;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Machines;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.binary.elf.Segment;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;

/** One symbol section of an ELF file. */
public final class ElfSymbols {
    private static final int NO_TYPE = 0;
    private static final int OBJECT = 1;
    private static final int FUNCTION = 2;
    private static final int INDIRECT_FUNCTION = 10;
    private static final int GLOBAL = 1;
    private static final int WEAK = 2;
    private static final int FIRST_RESERVED_INDEX = 0xff00;
    private static final int EXTENDED_INDEX = 0xffff;

    private final ElfFile elf;
    private final Bytes entries;
    private final Bytes names;
    private final Bytes extendedIndexes;
    private final boolean isDynamic;
    private final boolean wide;
    private final int entrySize;

    private ElfSymbols(ElfFile elf, Section section) {
        this.elf = elf;
        isDynamic = section.type() == Section.DYNSYM;
        entries = elf.content(section);
        if (section.link() < 0 || section.link() >= elf.sections().size()) {
            throw entries.damaged(0, "a symbol table has no string table");
        }
        names = elf.content(elf.sections().get(section.link()));
        Bytes extended = Bytes.EMPTY;
        for (Section other : elf.sections()) {
            if (other.type() == Section.SYMTAB_SHNDX && other.link() == section.index()) {
                extended = elf.content(other);
            }
        }
        extendedIndexes = extended;
        wide = elf.wordSize() == 8;
        entrySize = wide ? 24 : 16;
    }

    private ElfSymbols(ElfFile elf, DynamicSegment dynamic) {
        this.elf = elf;
        wide = elf.wordSize() == 8;
        entrySize = wide ? 24 : 16;
        entries = dynamic.symbols(entrySize);
        isDynamic = true;
        names = dynamic.strings();
        extendedIndexes = Bytes.EMPTY;
    }

    /** The section of type {@link Section#SYMTAB} or {@link Section#DYNSYM}, if the file has it. */
    public static @Nullable ElfSymbols of(ElfFile elf, int sectionType) {
        for (Section section : elf.sections()) {
            if (section.type() == sectionType) {
                return new ElfSymbols(elf, section);
            }
        }
        DynamicSegment dynamic = sectionType == Section.DYNSYM ? DynamicSegment.inPlaceOfSections(elf) : null;
        return dynamic == null ? null : new ElfSymbols(elf, dynamic);
    }

    /** Gives the name and the value of each symbol that lies in a section. */
    public void forEach(ObjLongConsumer<String> action) {
        for (int at = entrySize; at <= entries.length() - entrySize; at += entrySize) {
            if (entries.i32(at) != 0 && sectionIndexOf(at) != 0) {
                action.accept(nameAt(entries.i32(at)), wide ? entries.i64(at + 8) : entries.u32(at + 4));
            }
        }
    }

    /** As {@link #forEach}, for those that only their own object file sees. */
    public void forEachLocal(ObjLongConsumer<String> action) {
        for (int at = entrySize; at <= entries.length() - entrySize; at += entrySize) {
            if (entries.i32(at) != 0 && sectionIndexOf(at) != 0 && entries.u8(at + (wide ? 4 : 12)) >> 4 == 0) {
                action.accept(nameAt(entries.i32(at)), wide ? entries.i64(at + 8) : entries.u32(at + 4));
            }
        }
    }

    String name(long index) {
        return index < entries.length() / entrySize ? nameAt(entries.i32((int) index * entrySize)) : "";
    }

    /** {@code code} is the file with the program's content: a separate debug file lacks it. */
    public void addTo(SymbolTable.Builder table, ElfFile code) {
        HeapLimit.SYMBOLS.check(entries.length() / entrySize, entries.origin(), entries.base());
        table.namesFrom(this::nameAt);
        table.expect(entries.length() / entrySize);
        Section descriptors = elf.machine() == Machines.PPC64 ? code.sectionWithContent(".opd") : null;
        for (int at = entrySize; at <= entries.length() - entrySize; at += entrySize) {
            add(at, table, code, descriptors);
        }
    }

    private void add(int at, SymbolTable.Builder table, ElfFile code, @Nullable Section descriptors) {
        int nameAt = entries.i32(at);
        int info = entries.u8(at + (wide ? 4 : 12));
        int sectionIndex = sectionIndexOf(at);
        int type = info & 0xf;
        if (nameAt == 0 || sectionIndex == 0) {
            return;
        }
        long start = wide ? entries.i64(at + 8) : entries.u32(at + 4);
        Section section =
                elf.sections().isEmpty() ? segmentAround(start) : elf.sections().get(sectionIndex);
        if (section == null || !isWanted(type, section, nameAt)) {
            return;
        }
        long size = wide ? entries.i64(at + 16) : entries.u32(at + 8);
        if (type == FUNCTION && elf.machine() == Machines.ARM) {
            start &= ~1L; // The Thumb bit.
        } else if (descriptors != null && descriptors.contains(start)) {
            start = code.content(descriptors).i64((int) (start - descriptors.address()));
        }
        int binding = info >> 4;
        int rank = (size != 0 ? SymbolTable.SIZED : 0)
                | (type != NO_TYPE ? SymbolTable.TYPED : 0)
                | (binding != WEAK ? SymbolTable.STRONG : 0)
                | (binding == GLOBAL ? SymbolTable.GLOBAL : 0);
        long limit = size != 0 ? size : Math.max(0, section.address() + section.size() - start);
        table.add(
                start,
                size == 0 && type == FUNCTION && isDynamic ? SizelessCode.sizeOf(code, start, limit) : limit,
                rank,
                nameAt);
    }

    private @Nullable Section segmentAround(long address) {
        for (Segment segment : elf.segments()) {
            if (segment.holds(address)) {
                return segment.asSection();
            }
        }
        return null;
    }

    /** 0 if the symbol lies in no section. */
    private int sectionIndexOf(int at) {
        int stated = entries.u16(at + (wide ? 6 : 14));
        long index = stated == EXTENDED_INDEX && extendedIndexes.contains(at / entrySize * 4L, 4)
                ? extendedIndexes.u32(at / entrySize * 4)
                : stated < FIRST_RESERVED_INDEX ? stated : 0;
        return index < elf.sections().size() || elf.sections().isEmpty() ? (int) index : 0;
    }

    private boolean isWanted(int type, Section section, int nameAt) {
        // In a kernel module every section starts at 0, and only .text is where the mapping starts.
        if (!section.isAllocated()
                || (elf.type() == ElfFile.RELOCATABLE && !section.name().equals(".text"))) {
            return false;
        }
        if (type != NO_TYPE) {
            return type == FUNCTION || type == OBJECT || type == INDIRECT_FUNCTION;
        }
        // $x and $d mark code and data on Arm and RISC-V; .L labels and annobin's notes are no places either.
        return section.isExecutable()
                && names.contains(nameAt, 1)
                && names.u8(nameAt) != '$'
                && names.u8(nameAt) != '.';
    }

    private String nameAt(int offset) {
        return names.contains(offset, 1) ? names.string(offset) : "";
    }
}
