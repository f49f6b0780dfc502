package dev.pugmark.pass;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.machine.state.Machine;
import dev.pugmark.machine.state.Task;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleReader;
import java.nio.ByteBuffer;

/** Reads the samples of {@code perf record --off-cpu}, each of which is one wait, or the sum of those with a stack. */
final class OffCpuSamples {
    static final String EVENT = "offcpu-time";

    /** Of a sample with an ip, a thread, a time, a period and a call chain, up to the length of that. */
    private static final int CHAIN_AT = 40;

    private static final int RAW_CHAIN_AT = 16;

    private OffCpuSamples() {}

    /** {@code layout} is an event with the fields of {@link #CHAIN_AT}. */
    static Wait waitOf(HeldSample sample, SampleReader fields, Machine machine, Event layout) {
        if (fields.rawSize == 0) {
            return waitOf(sample, fields.time, fields.period);
        }
        // Newer releases put the thread, the period and the chain in the raw data.
        Bytes raw = fields.bytes.slice(fields.rawAt, fields.rawSize);
        int depth = raw.cursor(RAW_CHAIN_AT + Long.BYTES).checkedCount(raw.i64(RAW_CHAIN_AT), Long.BYTES);
        // They write the two ids in either order.
        boolean isSwapped = machine.task(-1, raw.i32(0), Misc.USER).pid() == raw.i32(4);
        Task task = machine.task(raw.i32(isSwapped ? 4 : 0), raw.i32(isSwapped ? 0 : 4), Misc.USER);
        ByteBuffer plain =
                ByteBuffer.allocate(CHAIN_AT + Long.BYTES * (1 + depth)).order(raw.order());
        plain.putInt(RecordType.SAMPLE).putShort((short) Misc.USER).putShort((short) plain.capacity());
        // The chain starts with the marker of user mode.
        plain.putLong(depth < 2 ? 0 : raw.i64(RAW_CHAIN_AT + 2 * Long.BYTES));
        plain.putInt(task.pid()).putInt(task.tid()).putLong(fields.time).putLong(raw.i64(8));
        plain.put(raw.toArray(RAW_CHAIN_AT, plain.remaining()));
        Bytes bytes = Bytes.copyOf(plain.array(), raw.order(), raw.origin());
        return waitOf(new HeldSample(bytes, 0, layout, task), fields.time, raw.i64(8));
    }

    /** A single wait is written as it ends. A sum has a time that is too large to be one, and here starts at 0. */
    private static Wait waitOf(HeldSample stack, long time, long nanos) {
        long end = Math.max(time, nanos);
        return new Wait(stack.task(), Wait.State.BLOCKED, end - nanos, end, stack, null, false, null);
    }
}
