package dev.pugmark.linux.timer;

import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.write.Encoder;
import dev.pugmark.linux.write.TaskRecords;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.MmapRecord;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleType;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.LongSupplier;

/** Encodes what the timer sees as the kernel's records, and holds them until they are taken. Any thread may use it. */
public final class TimerRecords {
    /** The fields that a sample can have. */
    static final long FIELDS = SampleType.IDENTIFIER
            | SampleType.IP
            | SampleType.TID
            | SampleType.TIME
            | SampleType.PERIOD
            | SampleType.CALLCHAIN
            | SampleType.REGS_USER
            | SampleType.STACK_USER;

    private static final int ABI_64 = 2;
    private static final long USER_CONTEXT = -512;
    private static final int LONGEST_RECORD = 0xfff8;
    private static final int MOST_BYTES_WAITING = 64 << 20;

    /** An event, and the id by which its records name it. */
    public record Source(EventAttr attr, long id) {}

    private final Source sampled;
    private final Source tracking;
    private final LongSupplier clock;
    private ByteBuffer waiting = allocate(1 << 20);
    private ByteBuffer taken = allocate(1 << 20);
    private long lost;
    private long lastTaken;
    private volatile long earliest;

    /** {@code tracking} is the event that asks for mappings and switches. */
    public TimerRecords(Source sampled, Source tracking, LongSupplier clock) {
        this.sampled = sampled;
        this.tracking = tracking;
        this.clock = clock;
    }

    /** The records since the last call. The buffer is valid until the next. */
    public synchronized ByteBuffer take() {
        if (lost > 0) {
            add(new Encoder().beginRecord(RecordType.LOST, 0).u64(sampled.id).u64(lost), -1, -1, now());
            lost = 0;
        }
        earliest = lastTaken;
        lastTaken = now();
        ByteBuffer full = waiting;
        waiting = taken.clear();
        taken = full;
        return full.flip();
    }

    long now() {
        return clock.getAsLong();
    }

    /** A reader takes a record that is one round late, and no later. */
    long earliest() {
        return earliest;
    }

    EventAttr attr() {
        return sampled.attr;
    }

    boolean wantsDataMappings() {
        return tracking.attr.is(AttrField.MMAP_DATA);
    }

    /** A process gets its own mappings, and none of its parent's. */
    void began(int pid, int tid, int parent, long time) {
        int misc = pid == tid ? Misc.FORK_EXEC : 0;
        add(TaskRecords.task(new Encoder(), RecordType.FORK, misc, pid, tid, parent, time), pid, tid, time);
    }

    void ended(int pid, int tid, int parent, long time) {
        add(TaskRecords.task(new Encoder(), RecordType.EXIT, 0, pid, tid, parent, time), pid, tid, time);
    }

    void named(int pid, int tid, boolean byExec, long time) {
        String name = KernelFiles.text("/proc/" + pid + "/task/" + tid + "/comm");
        if (byExec || !name.isEmpty()) {
            add(TaskRecords.name(new Encoder(), byExec ? Misc.COMM_EXEC : 0, pid, tid, name), pid, tid, time);
        }
    }

    void mapped(MmapRecord mmap, long time) {
        add(TaskRecords.mapping(new Encoder(), mmap, null), mmap.pid(), mmap.tid(), time);
    }

    void switched(int pid, int tid, int misc, long time) {
        if (tracking.attr.is(AttrField.CONTEXT_SWITCH)) {
            add(new Encoder().beginRecord(RecordType.SWITCH, misc), pid, tid, time);
        }
    }

    synchronized void sample(int pid, int tid, long time, long period, Snapshot snapshot) {
        if (waiting.position() > MOST_BYTES_WAITING) {
            lost++;
            return;
        }
        EventAttr attr = sampled.attr;
        ByteBuffer out = room(LONGEST_RECORD);
        int start = out.position();
        out.putInt(RecordType.SAMPLE).putShort((short) Misc.USER).putShort((short) 0);
        if (attr.samples(SampleType.IDENTIFIER)) {
            out.putLong(sampled.id);
        }
        out.putLong(snapshot.address()).putInt(pid).putInt(tid).putLong(time).putLong(period);
        if (attr.samples(SampleType.CALLCHAIN)) {
            long[] chain = snapshot.chain();
            out.putLong(chain.length == 0 ? 0 : chain.length + 1L);
            for (int i = chain.length == 0 ? 0 : -1; i < chain.length; i++) {
                out.putLong(i < 0 ? USER_CONTEXT : chain[i]);
            }
        }
        if (attr.samples(SampleType.REGS_USER)) {
            out.putLong(ABI_64);
            for (long rest = attr.get(AttrField.SAMPLE_REGS_USER); rest != 0; rest &= rest - 1) {
                out.putLong(snapshot.register(Long.numberOfTrailingZeros(rest)));
            }
        }
        if (attr.samples(SampleType.STACK_USER)) {
            long room =
                    Math.min(attr.get(AttrField.SAMPLE_STACK_USER), LONGEST_RECORD - 16L - (out.position() - start));
            int used = (int) Math.min(room, snapshot.stack().byteSize());
            // A field of no bytes would have another layout.
            int size = Math.max(Long.BYTES, (used + 7) & -8);
            out.putLong(size).put(snapshot.stack().asSlice(0, used).asByteBuffer());
            MemorySegment.ofBuffer(out).asSlice(0, size - used).fill((byte) 0);
            out.position(out.position() + size - used).putLong(used);
        }
        out.putShort(start + 6, (short) (out.position() - start));
    }

    private synchronized void add(Encoder record, int pid, int tid, long time) {
        record.zeros(-record.size() & 7).u32(pid).u32(tid).u64(time);
        if (tracking.attr.samples(SampleType.IDENTIFIER)) {
            record.u64(tracking.id);
        }
        room(record.size()).put(record.endRecord(0).toArray());
    }

    private ByteBuffer room(int size) {
        if (waiting.remaining() < size) {
            waiting = allocate(2 * waiting.capacity()).put(waiting.flip());
        }
        return waiting;
    }

    private static ByteBuffer allocate(int size) {
        return ByteBuffer.allocateDirect(size).order(ByteOrder.nativeOrder());
    }
}
