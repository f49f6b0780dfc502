package dev.pugmark.binary.go;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.binary.dwarf.SourcePosition;
import java.util.ArrayList;
import java.util.List;

/** One function of a {@link GoTable}. Its extent includes the padding after it. */
public final class GoFunction {
    private static final int NAME = 4;
    private static final int FRAME_SIZES = 16;
    private static final int FILES = 20;
    private static final int LINES = 24;
    private static final int VALUE_TABLES = 28;
    private static final int UNIT = 32;
    private static final int INLINING_TABLE = 2;
    private static final int INLINING_TREE = 3;
    private static final int TOP_FRAME = 1;
    private static final int WRITES_STACK_POINTER = 2;
    private static final int DEEPEST_INLINING = 1024;

    private final GoTable table;
    private final long start;
    private final long end;
    private final Bytes entry;

    /** Where the offsets of its further tables begin, after its flags and their number. */
    private final int tables;

    GoFunction(GoTable table, long start, long end, Bytes entry) {
        this.table = table;
        this.start = start;
        this.end = end;
        this.entry = entry;
        tables = table.isOld ? 40 : 44;
    }

    public long start() {
        return start;
    }

    public long end() {
        return end;
    }

    public String name() {
        return table.names.string(entry.u32(NAME));
    }

    /** Innermost first: one for each inlined function, then this one. */
    public List<SourcePosition> framesAt(long address) {
        List<SourcePosition> frames = new ArrayList<>();
        Bytes data = hasInlining() ? table.functionData() : Bytes.EMPTY;
        long at = address;
        while (data.length() > 0 && frames.size() < DEEPEST_INLINING) {
            int index = valueAt(tables + 4 * INLINING_TABLE, at);
            if (index < 0) {
                break;
            }
            Bytes call = data.slice(callAt(index));
            frames.add(positionAt(at, table.names.string(call.u32(0))));
            at = start + call.u32(4);
        }
        frames.add(positionAt(at, name()));
        return frames;
    }

    /** The bytes that it has on the stack at an address; negative in padding. */
    int frameSizeAt(long address) {
        return valueAt(FRAME_SIZES, address);
    }

    /** The table of one without a frame has a single pair, and then ends. */
    public boolean hasFrame() {
        Cursor in = table.values.cursor(entry.u32(FRAME_SIZES));
        in.uleb();
        in.uleb();
        return in.u8() != 0 || frameSizeAt(start) != 0;
    }

    boolean isTopFrame() {
        return (entry.u8(tables - 3) & TOP_FRAME) != 0;
    }

    boolean switchesStacks() {
        return (entry.u8(tables - 3) & WRITES_STACK_POINTER) != 0;
    }

    boolean hasInlining() {
        return entry.u32(VALUE_TABLES) > INLINING_TABLE
                && entry.u8(tables - 1) > INLINING_TREE
                && (int) treeOffset() != -1;
    }

    /** Whether its first inlined call, read from there, has a name and lies in this function. */
    boolean hasTreeIn(Bytes data) {
        long call = callAt(0);
        long name = data.contains(call, 8) ? data.u32((int) call) : 0;
        return name > 0
                && table.names.contains(name, 1)
                && table.names.u8((int) name - 1) == 0
                && data.u32((int) call + 4) < end - start;
    }

    /** Where a call's name is, which the offset of its call site follows. */
    private long callAt(int index) {
        return treeOffset() + (table.isOld ? 20L * index + 12 : 16L * index + 4);
    }

    private long treeOffset() {
        return entry.slice(tables + 4 * (entry.u32(VALUE_TABLES) + INLINING_TREE))
                .u32(0);
    }

    private SourcePosition positionAt(long address, String function) {
        int file = valueAt(FILES, address);
        int path =
                file < 0 ? -1 : table.units.slice(4 * (entry.u32(UNIT) + file)).i32(0);
        return new SourcePosition(
                function, path < 0 ? null : table.files.string(path), Math.max(0, valueAt(LINES, address)));
    }

    /** A table is pairs of a change to the value, in zigzag form, and the length of code for which that holds. */
    private int valueAt(int field, long address) {
        long offset = entry.u32(field);
        if (offset == 0) {
            return -1;
        }
        Cursor in = table.values.cursor(offset);
        int value = -1;
        for (long at = start; ; ) {
            int change = (int) in.uleb();
            if (change == 0 && at > start) {
                break;
            }
            value += -(change & 1) ^ change >>> 1;
            at += in.uleb() * table.quantum;
            if (address < at) {
                return value;
            }
        }
        return -1;
    }
}
