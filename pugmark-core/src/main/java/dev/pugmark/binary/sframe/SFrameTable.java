package dev.pugmark.binary.sframe;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bisection;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.arch.RuleTable;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.elf.Section;
import dev.pugmark.binary.elf.Segment;
import it.unimi.dsi.fastutil.ints.IntArrays;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** An SFrame table, read in place. Safe for use by many threads. */
public final class SFrameTable implements RuleTable {
    private static final int MAGIC = 0xdee2;
    private static final int HEADER_SIZE = 28;
    private static final int SORTED = 0x1;
    private static final int START_IS_PC_RELATIVE = 0x4;
    private static final int PC_MASK = 0x10;
    private static final int SIGNAL_FRAME = 0x80;
    private static final int FLEXIBLE = 1;
    /** Version 1 does not state the size of a repeated block; only x86-64 PLT entries had any. */
    private static final int VERSION_1_BLOCK_SIZE = 16;
    /** Entries can repeat and share their rows, so a few bytes could make {@link #forEachRow} go on for hours. */
    static final int MAX_REPEATED_ROWS = 1 << 20;

    private static final int MAX_EMPTY_ENTRIES = 1 << 10;

    /** {@code blockSize} is 0 unless the rows repeat. */
    record Entry(long start, long size, long rowsAt, long rowCount, int info, int type, int blockSize) {}

    private final int version;
    private final int length;
    private final boolean startIsPcRelative;
    private final long entriesAddress;
    private final long address;
    private final int entrySize;
    private final Bytes entries;
    private final Bytes rows;
    private final RowDecoder decoder;
    /** The entries in the order of their addresses, if the linker has not sorted them. */
    private final int @Nullable [] order;

    /**
     * Reads the header of a section that is loaded at {@code address}.
     *
     * @throws PugmarkException for a version that is not known, and its subclass for damage
     */
    public SFrameTable(Bytes section, long address, Architecture arch) {
        this(section, address, arch, false);
    }

    /**
     * Before binutils 2.45, assemblers wrote starts that are relative to their field, with no flag for it, and left it
     * to GNU ld to rebase and sort them. So in a linked file, a table that is not sorted has such starts.
     */
    SFrameTable(Bytes section, long address, Architecture arch, boolean isLinked) {
        Bytes bytes = section.withOrder(section.u8(0) == MAGIC >> 8 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
        if (bytes.u16(0) != MAGIC) {
            throw bytes.damaged(0, "this is not an SFrame section");
        }
        version = bytes.u8(2);
        entrySize = switch (version) {
            case 1 -> 17;
            case 2 -> 20;
            case 3 -> 16;
            default ->
                throw new PugmarkException(
                        bytes.origin() + ": SFrame version " + version + " is not known (1 to 3 are)");
        };
        boolean isSorted = (bytes.u8(3) & SORTED) != 0;
        startIsPcRelative = (bytes.u8(3) & START_IS_PC_RELATIVE) != 0 || (isLinked && !isSorted && version < 3);
        this.address = address;
        long headerEnd = (long) HEADER_SIZE + bytes.u8(7);
        long entriesAt = headerEnd + bytes.u32(20);
        entriesAddress = address + entriesAt;
        entries = bytes.slice(entriesAt, bytes.u32(8) * entrySize);
        rows = bytes.slice(headerEnd + bytes.u32(24), bytes.u32(16));
        decoder = new RowDecoder(arch, version, bytes.u8(4), bytes.i8(5), bytes.i8(6));
        length = (int) Math.max(entriesAt + entries.length(), headerEnd + bytes.u32(24) + rows.length());
        order = isSorted ? null : sortedOrder();
    }

    public static @Nullable RuleTable of(ElfFile elf, Architecture arch) {
        Section section = elf.sectionWithContent(".sframe");
        if (section != null && section.size() > 0) {
            return JoinedTables.read(elf, elf.content(section), section.address(), arch);
        }
        for (Segment segment : elf.segments()) {
            if (segment.type() == Segment.GNU_SFRAME
                    && segment.fileSize() > 0
                    && elf.sections().isEmpty()) {
                return JoinedTables.read(elf, elf.content(segment), segment.address(), arch);
            }
        }
        return null;
    }

    static boolean startsAt(Bytes section, int at) {
        return section.contains(at, HEADER_SIZE)
                && (section.u16(at) == MAGIC || section.u16(at) == Character.reverseBytes((char) MAGIC));
    }

    /** The bytes from its header to its end. */
    int length() {
        return length;
    }

    boolean isSorted() {
        return order == null;
    }

    @Override
    public @Nullable Rule ruleAt(long target) {
        int high = Bisection.last(entryCount(), i -> start(indexOf(i)) <= target);
        Entry entry = high < 0 ? null : entry(indexOf(high));
        // The entry of an empty function may hide the next function's, which has the same address.
        for (int left = MAX_EMPTY_ENTRIES; entry != null && entry.size == 0 && high > 0 && left > 0; left--) {
            entry = entry(indexOf(--high));
        }
        return entry == null ? null : ruleIn(entry, target);
    }

    @Nullable
    Rule ruleIn(Entry entry, long target) {
        if (target - entry.start >= entry.size) {
            return null;
        }
        long offset = entry.blockSize == 0 ? target - entry.start : (target - entry.start) % entry.blockSize;
        Cursor in = rows.cursor(entry.rowsAt);
        int found = -1;
        for (long i = 0; i < entry.rowCount && rowStart(entry, in) <= offset; i++) {
            found = in.position();
            RowDecoder.skip(in);
        }
        return found < 0 ? null : rule(entry, rows.cursor(found));
    }

    @Override
    public void forEachRow(RowVisitor visitor) {
        long rowsLeft = (long) rows.length() + MAX_REPEATED_ROWS;
        for (int i = 0; i < entryCount(); i++) {
            rowsLeft -= visit(indexOf(i), rowsLeft, visitor);
        }
    }

    /** Visits the rows of one entry, and returns how many it has. */
    long visit(int index, long mostRows, RowVisitor visitor) {
        Entry entry = entry(index);
        if (entry.size == 0 || entry.rowCount == 0) {
            return 0;
        }
        long blockSize = entry.blockSize == 0 ? entry.size : entry.blockSize;
        long blocks = Math.ceilDiv(entry.size, blockSize);
        if (entry.rowCount > mostRows / blocks) {
            throw entries.damaged((long) index * entrySize, "the SFrame entries up to here repeat too often");
        }
        for (long block = 0; block < entry.size; block += blockSize) {
            visitBlock(entry, entry.start + block, Math.min(blockSize, entry.size - block), visitor);
        }
        return blocks * entry.rowCount;
    }

    private void visitBlock(Entry entry, long blockAddress, long size, RowVisitor visitor) {
        Cursor in = rows.cursor(entry.rowsAt);
        long start = rowStart(entry, in);
        for (long left = entry.rowCount; start < size; left--) {
            Rule rule = rule(entry, in);
            long end = left == 1 ? size : Math.min(size, rowStart(entry, in));
            if (rule != null && end > start) {
                visitor.visit(blockAddress + start, blockAddress + end, rule);
            }
            start = end;
        }
    }

    /** Null for a type of entry that is newer than this reader. */
    private @Nullable Rule rule(Entry entry, Cursor in) {
        if (entry.type > FLEXIBLE) {
            RowDecoder.skip(in);
            return null;
        }
        boolean isSignalFrame = version >= 3 && (entry.info & SIGNAL_FRAME) != 0;
        return decoder.read(in, entry.type == FLEXIBLE, isSignalFrame ? Rule.SIGNAL_FRAME : 0);
    }

    private static long rowStart(Entry entry, Cursor in) {
        int width = entry.info & 0x0f;
        if (width > 2) {
            throw in.damaged(width + " is not a type of SFrame row");
        }
        return in.unsigned(1 << width);
    }

    int entryCount() {
        return entries.length() / entrySize;
    }

    private int indexOf(int rank) {
        return order == null ? rank : order[rank];
    }

    private int[] sortedOrder() {
        int[] indexes = new int[entryCount()];
        Arrays.setAll(indexes, i -> i);
        IntArrays.quickSort(indexes, (a, b) -> Long.compare(start(a), start(b)));
        return indexes;
    }

    private long start(int index) {
        int at = index * entrySize;
        long base = startIsPcRelative ? entriesAddress + at : address;
        return base + (version >= 3 ? entries.i64(at) : entries.i32(at));
    }

    Entry entry(int index) {
        Cursor in = entries.cursor((long) index * entrySize + (version >= 3 ? 8 : 4));
        long size = in.u32();
        long rowsAt = in.u32();
        if (version >= 3) {
            in = rows.cursor(rowsAt); // the attributes precede the rows
        }
        long rowCount = version >= 3 ? in.u16() : in.u32();
        int info = in.u8();
        int type = version >= 3 ? in.u8() & 0x1f : 0;
        int blockSize = version == 1 ? VERSION_1_BLOCK_SIZE : in.u8();
        return new Entry(
                start(index),
                size,
                version >= 3 ? in.position() : rowsAt,
                rowCount,
                info,
                type,
                (info & PC_MASK) != 0 ? blockSize : 0);
    }
}
