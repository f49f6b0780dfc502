package dev.pugmark.recording.records;

import dev.pugmark.base.bytes.Bytes;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The fields of one sample; reused from record to record. Arrays stay in the record: for each there is a count and the
 * index where it starts in {@link #bytes}. An absent field is 0, or -1 for a pid, tid or CPU.
 */
public final class SampleReader {
    public static final int BRANCH_SIZE = 24;
    private static final long RARE_FIELDS = -SampleType.RAW & ~SampleType.IDENTIFIER;

    public Bytes bytes = Bytes.EMPTY;
    public int misc;
    public long ip;
    public int pid;
    public int tid;
    public long time;
    public long address;
    public long id;
    public int cpu;
    public long period;
    public int counterCount;
    public int callchainAt;
    public int callchainLength;
    public int rawAt;
    /** Of the kernel's bytes, without our notes. */
    public int rawSize;
    /** See {@link SampleNotes}. */
    int notesAt;

    int notesSize;
    public int branchesAt;
    public int branchCount;
    /** One word for each branch, or 0 if there are none. */
    public int branchCountersAt;
    /** 0 if there are no registers, 1 for a 32-bit process, 2 for a 64-bit one. */
    public int userAbi;

    public int userRegistersAt;
    public int stackAt;
    /** The part of the stack copy that is valid. */
    public int stackSize;

    public long weight;
    public int instructionLatency;
    public int retireLatency;
    public long dataSource;
    public long transaction;
    public int interruptAbi;
    public int interruptRegistersAt;
    public long physicalAddress;
    public long cgroup;
    public long dataPageSize;
    public long codePageSize;
    public int auxSize;

    private int start;
    private int at;
    private int end;
    private int countersAt;
    private int counterStride;
    private int counterIdOffset;
    private boolean hasRareFields;
    /** The words of {@link #viewed} from {@link #viewedAt} on. Many records share it, so copying makes no garbage. */
    private @Nullable LongBuffer view;

    private Bytes viewed = Bytes.EMPTY;
    private int viewedAt;

    /** Reads the SAMPLE record whose header is at {@code recordAt}. */
    public void read(Bytes record, int recordAt, SampleLayout layout) {
        begin(record, recordAt);
        long type = layout.sampleType();
        id = wordIf(type & SampleType.IDENTIFIER);
        ip = wordIf(type & SampleType.IP);
        readThreadAndTime(type);
        address = wordIf(type & SampleType.ADDR);
        readIdsAndCpu(type);
        period = (type & SampleType.PERIOD) != 0 ? word() : layout.defaultPeriod();
        counterCount = 0;
        if ((type & SampleType.READ) != 0) {
            readCounters(layout);
        }
        long depth = wordIf(type & SampleType.CALLCHAIN);
        callchainAt = take(depth, 8);
        callchainLength = (int) depth;
        // Reading them with no bit set clears what an earlier sample left.
        if (hasRareFields || (type & RARE_FIELDS) != 0) {
            hasRareFields = (type & RARE_FIELDS) != 0;
            readRareFields(layout);
        }
    }

    /** Reads only the pid, the tid and the mode of a sample. */
    public void readThread(Bytes record, int recordAt, SampleLayout layout) {
        begin(record, recordAt);
        take(Long.bitCount(layout.sampleType() & (SampleType.IDENTIFIER | SampleType.IP)), 8);
        readThreadAndTime(layout.sampleType() & SampleType.TID);
    }

    /** Reads the sample id at the end of any other record of the kernel: pid, tid, time, ids and CPU. */
    public void readSampleId(Bytes record, int recordAt, SampleLayout layout) {
        begin(record, recordAt);
        long type = layout.sampleIdSize() == 0 ? 0 : layout.sampleType();
        take(layout.sampleIdSize(), 1);
        at = end - layout.sampleIdSize();
        id = 0;
        readThreadAndTime(type);
        readIdsAndCpu(type);
        id = (type & SampleType.IDENTIFIER) != 0 ? word() : id;
    }

    /** Where the record starts in {@link #bytes}. */
    public int recordAt() {
        return start;
    }

    /** Where the fields end, after {@link #read}. The kernel puts nothing between that and {@link #recordEnd}. */
    public int fieldsEnd() {
        return at;
    }

    public int recordEnd() {
        return end;
    }

    public int mode() {
        return misc & Misc.MODE_MASK;
    }

    public long callchain(int index) {
        return bytes.i64(callchainAt + 8 * index);
    }

    public long counterValue(int index) {
        return bytes.i64(countersAt + index * counterStride);
    }

    /** The id of a counter's event; the sample's own where ids are not read. */
    public long counterId(int index) {
        return counterIdOffset < 0 ? id : bytes.i64(countersAt + index * counterStride + counterIdOffset);
    }

    public long branchFrom(int index) {
        return bytes.i64(branchesAt + index * BRANCH_SIZE);
    }

    public long branchTo(int index) {
        return bytes.i64(branchesAt + index * BRANCH_SIZE + 8);
    }

    /** Each branch's source, target and {@linkplain #branchFlags flags}, in {@code room} if that is large enough. */
    public long[] copyBranches(long[] room) {
        long[] words = room.length >= 3 * branchCount ? room : new long[3 * branchCount];
        if (branchCount == 0) {
            return words;
        } else if (view == null || viewed != bytes || viewedAt != (branchesAt & 7)) {
            viewed = bytes;
            viewedAt = branchesAt & 7;
            view = bytes.slice(viewedAt).asBuffer().asLongBuffer();
        }
        view.get(branchesAt >>> 3, words, 0, 3 * branchCount);
        for (int i = 0; bytes.order() == ByteOrder.BIG_ENDIAN && i < branchCount; i++) {
            words[3 * i + 2] = branchFlags(i);
        }
        return words;
    }

    /** See {@link BranchFlags}. */
    public long branchFlags(int index) {
        long word = bytes.i64(branchesAt + index * BRANCH_SIZE + 16);
        return bytes.order() == ByteOrder.LITTLE_ENDIAN ? word : BranchFlags.ofBigEndian(word);
    }

    /** A bit field of a branch's flags, numbered as on a little-endian machine. */
    public int branchFlag(int index, int firstBit, int bits) {
        return (int) (branchFlags(index) >>> firstBit) & ((1 << bits) - 1);
    }

    private void begin(Bytes record, int recordAt) {
        bytes = record;
        misc = record.u16(recordAt + 4);
        start = recordAt;
        at = recordAt + RecordType.HEADER_SIZE;
        end = recordAt + record.u16(recordAt + 6);
    }

    private void readThreadAndTime(long type) {
        if ((type & SampleType.TID) != 0) {
            int pair = take(1, 8);
            pid = bytes.i32(pair);
            tid = bytes.i32(pair + 4);
        } else {
            pid = -1;
            tid = -1;
        }
        time = wordIf(type & SampleType.TIME);
    }

    private void readIdsAndCpu(long type) {
        id = (type & SampleType.ID) != 0 ? word() : id;
        wordIf(type & SampleType.STREAM_ID);
        cpu = (type & SampleType.CPU) != 0 ? bytes.i32(take(1, 8)) : -1;
    }

    private void readCounters(SampleLayout layout) {
        int times =
                8 * Long.bitCount(layout.readFormat() & (SampleType.READ_TIME_ENABLED | SampleType.READ_TIME_RUNNING));
        counterStride = 8 + 8 * Long.bitCount(layout.readFormat() & (SampleType.READ_ID | SampleType.READ_LOST));
        if (layout.reads(SampleType.READ_GROUP)) {
            long count = word();
            take(times, 1);
            countersAt = take(count, counterStride);
            counterCount = (int) count;
            counterIdOffset = 8;
        } else {
            countersAt = take(counterStride + times, 1);
            counterCount = 1;
            counterIdOffset = 8 + times;
        }
        if (!layout.reads(SampleType.READ_ID)) {
            counterIdOffset = -1;
        }
    }

    private void readRareFields(SampleLayout layout) {
        long type = layout.sampleType();
        long rawBytes = (type & SampleType.RAW) != 0 ? bytes.u32(take(1, 4)) : 0;
        rawAt = take(rawBytes, 1);
        rawSize = (int) rawBytes;
        if (layout.notesVersion() != 0) {
            splitNotes();
        }
        readBranches(layout);
        userAbi = (int) wordIf(type & SampleType.REGS_USER);
        userRegistersAt = take(userAbi == 0 ? 0 : Long.bitCount(layout.userRegisterMask()), 8);
        long copied = wordIf(type & SampleType.STACK_USER);
        stackAt = take(copied, 1);
        long valid = wordIf(copied);
        if (valid < 0 || valid > copied) {
            throw bytes.damaged(start, "a sample claims more valid stack than the " + copied + " bytes it holds");
        }
        stackSize = (int) valid;
        long weights = wordIf(type & (SampleType.WEIGHT | SampleType.WEIGHT_STRUCT));
        boolean split = (type & SampleType.WEIGHT_STRUCT) != 0;
        weight = split ? weights & 0xffff_ffffL : weights;
        instructionLatency = split ? (int) (weights >>> 32) & 0xffff : 0;
        retireLatency = split ? (int) (weights >>> 48) : 0;
        dataSource = wordIf(type & SampleType.DATA_SRC);
        transaction = wordIf(type & SampleType.TRANSACTION);
        interruptAbi = (int) wordIf(type & SampleType.REGS_INTR);
        interruptRegistersAt = take(interruptAbi == 0 ? 0 : Long.bitCount(layout.interruptRegisterMask()), 8);
        physicalAddress = wordIf(type & SampleType.PHYS_ADDR);
        cgroup = wordIf(type & SampleType.CGROUP);
        dataPageSize = wordIf(type & SampleType.DATA_PAGE_SIZE);
        codePageSize = wordIf(type & SampleType.CODE_PAGE_SIZE);
        long auxBytes = wordIf(type & SampleType.AUX);
        take(auxBytes, 1);
        auxSize = (int) auxBytes;
    }

    private void splitNotes() {
        int room = rawSize - SampleNotes.TOTAL_SIZE;
        notesSize = room < 0 ? 0 : bytes.u16(rawAt + room);
        if (notesSize > room) {
            throw bytes.damaged(start, "the notes of a sample do not fit in its " + rawSize + " bytes of raw data");
        }
        rawSize = room - notesSize;
        notesAt = rawAt + rawSize;
    }

    private void readBranches(SampleLayout layout) {
        long shape = layout.has(SampleType.BRANCH_STACK) ? layout.branchSampleType() : 0;
        long count = wordIf(layout.sampleType() & SampleType.BRANCH_STACK);
        take((shape & SampleType.BRANCH_HW_INDEX) != 0 ? 1 : 0, 8);
        branchesAt = take(count, BRANCH_SIZE);
        branchCount = (int) count;
        branchCountersAt = (shape & SampleType.BRANCH_COUNTERS) != 0 ? take(count, 8) : 0;
    }

    private long wordIf(long present) {
        return present != 0 ? word() : 0;
    }

    private long word() {
        return bytes.i64(take(1, 8));
    }

    /** Steps over {@code count} items and returns where they start. */
    private int take(long count, int itemSize) {
        int from = at;
        if (count >>> 16 != 0 || count * itemSize > end - from) {
            throw bytes.damaged(start, "the fields of a record do not fit in its " + (end - start) + " bytes");
        }
        at = from + (int) count * itemSize;
        return from;
    }
}
