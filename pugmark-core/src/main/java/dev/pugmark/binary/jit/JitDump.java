package dev.pugmark.binary.jit;

import dev.pugmark.base.bytes.Bisection;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.base.bytes.HeapLimit;
import dev.pugmark.base.bytes.MappedFile;
import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.cfi.CallFrameTable;
import dev.pugmark.binary.dwarf.SourcePosition;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A {@code jit-PID.dump} file: each function that a runtime compiled, with when, where, and its line table. */
public final class JitDump {
    public static final int CODE_LOAD = 0;
    public static final int CODE_MOVE = 1;
    public static final int DEBUG_INFO = 2;
    public static final int UNWINDING_INFO = 4;
    private static final int MAGIC = 0x4a695444;
    private static final int HEADER_SIZE = 40;
    private static final int RECORD_HEADER_SIZE = 16;
    private static final int ELF_HEADER_SIZE = 64;

    /**
     * One compiled function.
     *
     * @param fileOffset where its code lies in the dump: unlike its address, that is never reused
     * @param lines the count and the entries of its DEBUG_INFO record
     * @param frames the {@code .eh_frame} of its UNWINDING_INFO record
     */
    public record Load(
            long time, long address, long size, String name, long fileOffset, Bytes code, Bytes lines, Bytes frames) {}

    private record Placed(long address, long time, Load load) {}

    private final List<Load> loads = new ArrayList<>();
    private final CodeRanges<Placed> ranges = new CodeRanges<>();
    private final SortedMap<Integer, Long> recordCounts = new TreeMap<>();
    private final boolean usesCpuClock;
    private final Map<Long, Bytes> pendingLines = new HashMap<>();
    private final Map<Long, Load> byIndex = new HashMap<>();
    private Bytes pendingFrames = Bytes.EMPTY;
    private long unreadBytes;
    private final int lineShift;
    private final ByteOrder order;

    public JitDump(MappedFile file) {
        int magic = file.size() < HEADER_SIZE
                ? 0
                : file.slice(0, 4, ByteOrder.LITTLE_ENDIAN).i32(0);
        if (magic != MAGIC && magic != Integer.reverseBytes(MAGIC)) {
            throw new DamagedInputException(file.name(), 0, "this is not a jitdump file");
        }
        order = magic == MAGIC ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN;
        Bytes header = file.slice(0, HEADER_SIZE, order);
        usesCpuClock = (header.i64(32) & 1) != 0;
        unreadBytes = Math.max(0, file.size() - readRecords(file, Math.max(HEADER_SIZE, header.u32(8))));
        lineShift = findLineShift();
    }

    /**
     * For a dump that is still being written: takes in the bytes after its last whole record. Only {@link #ruleAt} and
     * {@link #onlyCodeAt} are right for the code in them, and no other thread may be reading.
     */
    public void append(MappedFile more) {
        unreadBytes = more.size() - readRecords(more, 0);
    }

    /** In the order of the file. */
    public List<Load> loads() {
        return Collections.unmodifiableList(loads);
    }

    public SortedMap<Integer, Long> recordCounts() {
        return Collections.unmodifiableSortedMap(recordCounts);
    }

    /** Whether its times are the processor's cycle counter, and not the monotonic clock. */
    public boolean usesCpuClock() {
        return usesCpuClock;
    }

    /** The bytes at the end that are no whole record. */
    public long unreadBytes() {
        return unreadBytes;
    }

    /** The offset in the dump of the code that was at an address at a time; -1 if there was none. */
    public long fileOffsetOf(long address, long time) {
        Placed placed = ranges.at(address, time);
        return placed == null ? -1 : placed.load().fileOffset() + address - placed.address();
    }

    /** All the code that was ever at an address, oldest first. */
    public List<Load> allAt(long address) {
        List<Load> all = new ArrayList<>();
        for (CodeRanges.Range<Placed> range = ranges.history(address); range != null; range = range.earlier()) {
            all.add(range.code().load());
        }
        return all.reversed();
    }

    /**
     * The runtime's own rule for an address. Null if it gave none or a damaged one, and where the address has held
     * other code too, since a rule is kept for all times.
     */
    public @Nullable Rule ruleAt(long address, Architecture arch) {
        Placed placed = ranges.onlyOneAt(address);
        if (placed == null || placed.load().frames().length() == 0) {
            return null;
        }
        Load load = placed.load();
        try {
            // The table is written as if it followed the code.
            return CallFrameTable.ehFrame(load.frames(), load.address() + ((load.size() + 7) & -8), arch)
                    .ruleAt(address - placed.address() + load.address());
        } catch (DamagedInputException e) {
            return null;
        }
    }

    /** The machine code from an address to the end of its function; empty unless just one was ever there. */
    public Bytes onlyCodeAt(long address) {
        Placed placed = ranges.onlyOneAt(address);
        return placed == null ? Bytes.EMPTY : placed.load().code().slice(address - placed.address());
    }

    /** The function around an offset that {@link #fileOffsetOf} gave. */
    public Load loadAt(long fileOffset) {
        return loads.get(Math.max(
                0, Bisection.last(loads.size(), i -> loads.get(i).fileOffset() <= fileOffset)));
    }

    /** The machine code from an offset that {@link #fileOffsetOf} gave to the end of its function. */
    public Bytes codeAt(long fileOffset) {
        Load load = loadAt(fileOffset);
        return load.code().slice(fileOffset - load.fileOffset());
    }

    /** Null also where the function's table is damaged, as those of Node.js 20 are. */
    public @Nullable SourcePosition sourceAt(long fileOffset) {
        Load load = loadAt(fileOffset);
        try {
            return load.lines().length() == 0 ? null : sourceIn(load, fileOffset - load.fileOffset());
        } catch (DamagedInputException e) {
            return null;
        }
    }

    private @Nullable SourcePosition sourceIn(Load load, long offset) {
        SourcePosition found = null;
        long foundAt = 0;
        String file = null;
        Cursor in = load.lines().cursor(0);
        for (int left = in.checkedCount(in.i64(), 17); left > 0; left--) {
            long start = in.i64() - load.address() - lineShift;
            int line = in.i32();
            in.skip(4);
            // The byte 0xff alone stands for the name before.
            boolean repeated = in.bytes().u8(in.position()) == 0xff;
            String name = in.string();
            file = repeated ? file : name;
            if (start < 0 || start > load.size()) {
                return null;
            }
            if (start <= offset && start >= foundAt) {
                found = new SourcePosition(load.name(), file, line);
                foundAt = start;
            }
        }
        return found;
    }

    /**
     * V8, LLVM and Dart add the size of an ELF header to each line's address, to suit the files that perf makes of a
     * dump. No flag says so, but their tables then begin just that far into a function, and never sooner.
     */
    private int findLineShift() {
        long earliest = Long.MAX_VALUE;
        for (Load load : loads) {
            long first = load.lines().contains(8, 8) ? load.lines().i64(8) - load.address() : -1;
            earliest = first < 0 ? earliest : Math.min(earliest, first);
        }
        return earliest == ELF_HEADER_SIZE ? ELF_HEADER_SIZE : 0;
    }

    /** Returns where the whole records end: a runtime that is killed leaves a part of one. */
    private long readRecords(MappedFile file, long start) {
        List<Placed> placements = new ArrayList<>();
        long at = start;
        while (file.contains(at, RECORD_HEADER_SIZE)) {
            long size = file.slice(at, RECORD_HEADER_SIZE, order).u32(4);
            if (size < RECORD_HEADER_SIZE || !file.contains(at, size)) {
                break;
            }
            Bytes record = file.slice(at, size, order);
            recordCounts.merge(record.i32(0), 1L, Long::sum);
            switch (record.i32(0)) {
                case DEBUG_INFO -> pendingLines.put(record.i64(16), record.slice(24));
                case UNWINDING_INFO -> pendingFrames = framesIn(record);
                case CODE_LOAD -> {
                    Load load = readLoad(record, pendingLines, pendingFrames);
                    pendingFrames = Bytes.EMPTY;
                    loads.add(load);
                    byIndex.put(record.i64(48), load);
                    placements.add(new Placed(load.address(), load.time(), load));
                }
                case CODE_MOVE -> {
                    Load moved = byIndex.get(record.i64(56));
                    if (moved != null) {
                        placements.add(new Placed(record.i64(40), record.i64(8), moved));
                    }
                }
                default -> {}
            }
            HeapLimit.GENERATED_CODE.check(
                    (long) placements.size() + pendingLines.size() + recordCounts.size(), file.name(), at);
            at += size;
        }
        placements.sort(Comparator.comparingLong(Placed::time));
        for (Placed placed : placements) {
            ranges.add(placed.address(), placed.load().size(), placed.time(), placed);
            HeapLimit.GENERATED_CODE.check(
                    ranges.pieces(), file.name(), placed.load().fileOffset());
        }
        return at;
    }

    /** The specification puts the {@code .eh_frame_hdr} first, but perf and the runtimes put it last. */
    private static Bytes framesIn(Bytes record) {
        long size = record.length() < 40 ? 0 : record.i64(16) - record.i64(24);
        return size > 0 && record.contains(40, size) ? record.slice(40, size) : Bytes.EMPTY;
    }

    private static Load readLoad(Bytes record, Map<Long, Bytes> pendingLines, Bytes frames) {
        long address = record.i64(32);
        long size = record.i64(40);
        Cursor in = record.cursor(56);
        String name = in.string();
        record.require(in.position(), size);
        Bytes lines = Objects.requireNonNullElse(pendingLines.remove(address), Bytes.EMPTY);
        // The code ends the record, as perf reads it: a runtime may pad the name.
        Bytes code = record.slice(record.length() - size);
        return new Load(record.i64(8), address, size, name, code.base(), code, lines, frames);
    }
}
