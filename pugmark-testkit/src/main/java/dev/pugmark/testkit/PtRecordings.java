package dev.pugmark.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.stream.IntStream;

/** Writes a recording of Intel PT in pipe form, in which one tick of the TSC is one nanosecond. */
public final class PtRecordings {
    private static final int PMU = 8;
    private static final long TSC_BIT = 0x400;
    /** The format bits pt and branch. */
    private static final long BRANCHES = 0x2001;
    /** IP, TID, TIME and CPU. */
    private static final long SAMPLE_TYPE = 0x87;
    /** sample_id_all and context_switch. */
    private static final long FLAGS = 1 << 18 | 1 << 26;

    private static final long EXCLUDE_KERNEL = 1 << 5;

    private final PtPackets out = new PtPackets();
    private final boolean isPerCpu;
    private long time;
    private int cpu;

    public PtRecordings(boolean isPerCpu, boolean isSnapshot) {
        this(isPerCpu, isSnapshot, false);
    }

    public PtRecordings(boolean isPerCpu, boolean isSnapshot, boolean tracesKernel) {
        this.isPerCpu = isPerCpu;
        out.raw(HexFormat.of().formatHex("PERFILE2".getBytes(UTF_8))).number(16, 8);
        record(
                64,
                0,
                pair(PMU, 64),
                TSC_BIT | BRANCHES,
                1,
                SAMPLE_TYPE,
                0,
                tracesKernel ? FLAGS : FLAGS | EXCLUDE_KERNEL,
                0,
                0,
                1);
        record(70, 0, 1, PMU, 0, 1, 0, 1, TSC_BIT, 0x800, 2, isSnapshot ? 1 : 0, isPerCpu ? 1 : 0);
    }

    /** Sets the time and the CPU of the records that follow. */
    public PtRecordings at(long nanoseconds, int onCpu) {
        time = nanoseconds;
        cpu = onCpu;
        return this;
    }

    /** The process starts a program, whose file it maps whole. */
    public PtRecordings exec(int pid, Path program, long address) {
        sideBand(3, 1 << 13, pid, program.getFileName().toString(), pair(pid, pid));
        return sideBand(1, 2, pid, program.toString(), pair(pid, pid), address, 1 << 20, 0);
    }

    public PtRecordings mapping(int pid, Path file, long address, long size, long offset) {
        return sideBand(1, 2, pid, file.toString(), pair(pid, pid), address, size, offset);
    }

    /** The kernel itself if the name is "[kernel.kallsyms]_text", and otherwise a module. */
    public PtRecordings kernelMapping(String name, long address, long size) {
        return sideBand(1, 1, -1, name, pair(-1, 0), address, size, name.startsWith("[") ? address : 0);
    }

    public PtRecordings kernelFunction(String name, long address, int size) {
        return sideBand(17, 0, -1, name, address, pair(size, 2));
    }

    /** The old and the new bytes are in hex. */
    public PtRecordings poke(long address, String before, String after) {
        PtPackets body = new PtPackets()
                .number(address, 8)
                .number(before.length() / 2, 2)
                .number(after.length() / 2, 2)
                .raw(before + after);
        LongBuffer words = ByteBuffer.wrap(Arrays.copyOf(body.toBytes(), (body.size() + 7) & -8))
                .order(ByteOrder.LITTLE_ENDIAN)
                .asLongBuffer();
        return sideBand(
                20,
                0,
                -1,
                "",
                IntStream.range(0, words.limit()).mapToLong(words::get).toArray());
    }

    public PtRecordings traceStart(int pid) {
        return sideBand(12, 0, pid, "", pair(pid, pid));
    }

    public PtRecordings switchTo(int pid) {
        return sideBand(14, 0, pid, "");
    }

    public PtRecordings switchFrom(int pid) {
        return sideBand(14, 1 << 13, pid, "");
    }

    /** As in a recording of a whole CPU. */
    public PtRecordings switchBetween(int pid, int next) {
        return sideBand(15, 1 << 13, pid, "", pair(next, next));
    }

    /** The kernel found the buffer full at an offset. */
    public PtRecordings truncated(int pid, long offset) {
        return sideBand(11, 0, pid, "", 0, offset, 1);
    }

    public PtRecordings buffer(int pid, long offset, byte[] packets) {
        int size = (packets.length + 7) & -8;
        record(71, 0, size, offset, time, pair(isPerCpu ? cpu : 0, pid), pair(isPerCpu ? cpu : -1, 0));
        out.raw(HexFormat.of().formatHex(Arrays.copyOf(packets, size)));
        return this;
    }

    public byte[] toBytes() {
        return out.toBytes();
    }

    private PtRecordings sideBand(int type, int misc, int pid, String text, long... words) {
        byte[] name = text.getBytes(UTF_8);
        byte[] padded = Arrays.copyOf(name, text.isEmpty() ? 0 : (name.length + 8) & -8);
        out.number(type, 4).number(misc, 2).number(8 + 8L * words.length + padded.length + 24, 2);
        Arrays.stream(words).forEach(word -> out.number(word, 8));
        out.raw(HexFormat.of().formatHex(padded))
                .number(pair(pid, pid), 8)
                .number(time, 8)
                .number(cpu, 8);
        return this;
    }

    private void record(int type, int misc, long... words) {
        out.number(type, 4).number(misc, 2).number(8 + 8L * words.length, 2);
        Arrays.stream(words).forEach(word -> out.number(word, 8));
    }

    private static long pair(int low, int high) {
        return (long) high << 32 | Integer.toUnsignedLong(low);
    }
}
