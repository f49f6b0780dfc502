package dev.pugmark.binary.cfi;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.arch.RuleTable;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.binary.elf.Segment;
import org.jspecify.annotations.Nullable;

/** One section of call frame information. Only the entries that are asked for are read. Safe for many threads. */
public final class CallFrameTable implements RuleTable {
    private static final int SEARCH_TABLE_ENCODING = 0x3b;
    private static final int MAX_KEPT_ROWS = 1 << 19;
    private static final int SHARED_BITS = 10;

    private final Architecture arch;
    private final FrameSection section;
    private final FdeIndex index;
    private final @Nullable FunctionRows[] kept;
    private int keptRows;

    /** A binary has few different rules. Sharing them saves memory, and keeps them in the processor's cache. */
    private final @Nullable Rule[] shared = new Rule[1 << SHARED_BITS];

    private CallFrameTable(Architecture arch, FrameSection section, @Nullable FdeIndex linked) {
        this.arch = arch;
        this.section = section;
        this.index = linked == null ? new FdeIndex.Scanned(section) : linked;
        kept = new FunctionRows[index.size()];
    }

    /** The file's {@code .eh_frame}, found through its program header if there are no section headers. */
    public static @Nullable CallFrameTable ehFrame(ElfFile elf, Architecture arch) {
        Section named = elf.sectionWithContent(".eh_frame");
        if (named == null && !elf.sections().isEmpty()) {
            return null;
        }
        FrameSection section =
                named == null ? null : new FrameSection(elf.content(named), named.address(), true, arch.wordSize());
        for (Segment segment : elf.segments()) {
            if (segment.type() == Segment.GNU_EH_FRAME && segment.fileSize() >= 12) {
                Cursor header = elf.content(segment).cursor(0);
                int version = header.u8();
                int sectionEncoding = header.u8();
                int countEncoding = header.u8();
                int tableEncoding = header.u8();
                if (version != 1 || countEncoding == FrameSection.OMITTED || tableEncoding != SEARCH_TABLE_ENCODING) {
                    break;
                }
                long address = FrameSection.pointer(header, sectionEncoding, arch.wordSize(), segment.address());
                int count = header.checkedCount(
                        FrameSection.pointer(header, countEncoding, arch.wordSize(), segment.address()), 8);
                if (section == null || section.address() != address) {
                    section = new FrameSection(elf.contentAt(address), address, true, arch.wordSize());
                }
                return new CallFrameTable(
                        arch, section, new FdeIndex.Linked(header.slice(count * 8L), segment.address(), address));
            }
        }
        return section == null ? null : new CallFrameTable(arch, section, null);
    }

    /** Entries that lie at an address, outside any file. */
    public static CallFrameTable ehFrame(Bytes entries, long address, Architecture arch) {
        return new CallFrameTable(arch, new FrameSection(entries, address, true, arch.wordSize()), null);
    }

    public static @Nullable CallFrameTable debugFrame(ElfFile elf, Architecture arch) {
        Bytes content = elf.content(".debug_frame");
        return content.length() == 0
                ? null
                : new CallFrameTable(arch, new FrameSection(content, 0, false, arch.wordSize()), null);
    }

    @Override
    public @Nullable Rule ruleAt(long address) {
        for (int found = index.floor(address); found >= 0; found--) {
            FunctionRows rows = kept[found];
            if (rows != null) {
                return rows.ruleAt(address);
            }
            FrameSection.Fde fde = entry(found);
            // An empty entry may hide one for the same address.
            if (fde.start() != fde.end()) {
                return address < fde.end() ? keep(found, rowsOf(fde)).ruleAt(address) : null;
            }
        }
        return null;
    }

    /** The first address of the entry that covers this one, or -1. */
    public long entryStart(long address) {
        FrameSection.Fde fde = entryAround(address);
        return fde == null ? -1 : fde.start();
    }

    /** The address after the entry that covers this one, or -1. */
    public long entryEnd(long address) {
        FrameSection.Fde fde = entryAround(address);
        return fde == null ? -1 : fde.end();
    }

    private FrameSection.@Nullable Fde entryAround(long address) {
        int found = index.floor(address);
        FrameSection.Fde fde = found < 0 ? null : entry(found);
        return fde != null && address < fde.end() ? fde : null;
    }

    @Override
    public void forEachRow(RowVisitor visitor) {
        for (int i = 0; i < index.size(); i++) {
            rowsOf(entry(i)).forEachRow(visitor);
        }
    }

    /** Threads may race here: rows are immutable, and the count need not be exact. */
    private FunctionRows keep(int entry, FunctionRows rows) {
        if (keptRows < MAX_KEPT_ROWS) {
            keptRows += rows.size();
            kept[entry] = rows;
        }
        return rows;
    }

    private FrameSection.Fde entry(int entry) {
        FrameSection.Fde fde = section.fdeAt(index.offset(entry));
        if (fde == null) {
            throw section.bytes().damaged(index.offset(entry), "a frame description entry should be here");
        }
        return fde;
    }

    private FunctionRows rowsOf(FrameSection.Fde fde) {
        return new FunctionRows(fde, new RowMachine(arch, section, fde), this::share);
    }

    /** Threads may race here too. */
    private Rule share(Rule rule) {
        int slot = (rule.hashCode() * 0x9e3779b1) >>> (Integer.SIZE - SHARED_BITS);
        Rule known = shared[slot];
        if (known != null && known.equals(rule)) {
            return known;
        }
        shared[slot] = rule;
        return rule;
    }
}
