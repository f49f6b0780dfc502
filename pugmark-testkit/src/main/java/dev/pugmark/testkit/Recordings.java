package dev.pugmark.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.LongStream;

/**
 * Builds a perf.data file with one cpu-clock event, record by record. Each record is one microsecond after the last.
 * Samples have ip, tid, time, cpu, period and a call chain, then whatever {@link #withFields} adds.
 */
public final class Recordings {
    public static final int KERNEL = 1;
    public static final int USER = 2;
    public static final int GUEST_KERNEL = 4;
    public static final int GUEST_USER = 5;
    public static final long KERNEL_MARKER = -128;
    public static final long USER_MARKER = -512;
    public static final long DEFERRED_MARKER = -640;
    private static final long CALLCHAIN = 1 << 5;
    private static final int HEADER_SIZE = 104;
    private static final int ATTR_SIZE = 128;

    private final ByteOrder order;
    private final ByteArrayOutputStream data = new ByteArrayOutputStream();
    private long sampleType = 0x1a7;
    private int eventType = 1;
    private final SortedMap<Integer, byte[]> features = new TreeMap<>();
    private final List<byte[]> moreAttrs = new ArrayList<>();
    private int cpu;
    private long period = 1000;
    private long branchSampleType;
    private long registers;
    private long flags = 1L << 18;
    private long time = 1_000_000_000;

    public Recordings() {
        this(ByteOrder.LITTLE_ENDIAN);
    }

    public Recordings(ByteOrder order) {
        this.order = order;
    }

    public Recordings withFields(long moreSampleType, long branchType, long registerMask) {
        sampleType |= moreSampleType;
        branchSampleType = branchType;
        registers = registerMask;
        return this;
    }

    /** The chains that samples are given are then left out. */
    public Recordings withoutCallChains() {
        sampleType &= ~CALLCHAIN;
        return this;
    }

    /** Sets the attr's type, which is that of a software event. */
    public Recordings withType(int type) {
        eventType = type;
        return this;
    }

    /** Adds an event to the file form, and gives the id for its samples. Each hit of it is a sample. */
    public long addEvent(int type, long config, long fields) {
        moreAttrs.add(encode(type, ATTR_SIZE, config, 1L, fields, 0L, 1L << 18, new long[10]));
        return moreAttrs.size() + 1L;
    }

    /** Sets the CPU of the side-band records that follow. */
    public Recordings onCpu(int number) {
        cpu = number;
        return this;
    }

    /** Bytes that follow a record, outside its size. */
    public Recordings payload(byte[] bytes) {
        data.writeBytes(bytes);
        return this;
    }

    /** A header section of the file form. */
    public Recordings withFeature(int number, Object... fields) {
        features.put(number, encode(fields));
        return this;
    }

    /** Sets the attr's period, not that of the samples. */
    public Recordings withPeriod(long events) {
        period = events;
        return this;
    }

    public Recordings withFlag(int bit) {
        flags |= 1L << bit;
        return this;
    }

    /** Sets the time of the next record. */
    public Recordings at(long nanoseconds) {
        time = nanoseconds - 1000;
        return this;
    }

    public Recordings comm(int pid, int tid, String name) {
        return sideBand(3, 0, pid, tid, pid, tid, name);
    }

    public Recordings exec(int pid, String name) {
        return sideBand(3, 1 << 13, pid, pid, pid, pid, name);
    }

    public Recordings fork(int pid, int tid, int parent) {
        return sideBand(7, 0, pid, tid, pid, parent, tid, parent, time);
    }

    public Recordings exit(int pid) {
        return sideBand(4, 0, pid, pid, pid, 1, pid, 1, time);
    }

    public Recordings mmap(int mode, int pid, long start, long length, long offset, String path) {
        return sideBand(1, mode, pid, pid, pid, pid, start, length, offset, path);
    }

    /** An MMAP2 record with a build id. */
    public Recordings mmap(int mode, int pid, long start, long length, long offset, String path, String buildId) {
        byte[] id = HexFormat.of().parseHex(buildId);
        byte[] field = ByteBuffer.allocate(24).put((byte) id.length).put(4, id).array();
        return sideBand(10, mode | 1 << 14, pid, pid, pid, pid, start, length, offset, field, 5, 2, path);
    }

    /** The chain has only the instruction pointer and these callers. */
    public Recordings sample(int mode, int pid, long ip, long... callers) {
        long marker =
                mode == KERNEL ? KERNEL_MARKER : mode == USER ? USER_MARKER : mode == GUEST_KERNEL ? -2176 : -2560;
        return sample(
                mode,
                pid,
                pid,
                ip,
                LongStream.concat(LongStream.of(marker, ip), LongStream.of(callers))
                        .toArray());
    }

    public Recordings sample(int mode, int pid, int tid, long ip, long[] chain, Object... moreFields) {
        time += 1000;
        Object[] calls = (sampleType & CALLCHAIN) == 0 ? new Object[0] : new Object[] {(long) chain.length, chain};
        return record(9, mode, identifier(), ip, pid, tid, time, tid % 2, 0, 1000L, calls, moreFields);
    }

    /** A record of the kernel, with its sample id. */
    public Recordings sideBand(int type, int misc, int pid, int tid, Object... fields) {
        time += 1000;
        return record(type, misc, fields, pid, tid, time, cpu, 0, identifier());
    }

    /** Fields are written by their Java type; a string is padded to 8 bytes. */
    public Recordings record(int type, int misc, Object... fields) {
        byte[] body = encode(fields);
        data.writeBytes(encode(type, (short) misc, (short) (8 + body.length), body));
        return this;
    }

    public Recordings round() {
        return record(68, 0);
    }

    public byte[] toFile() {
        int events = 1 + moreAttrs.size();
        long idsAt = HEADER_SIZE + events * (ATTR_SIZE + 16L);
        long dataAt = idsAt + 8L * events;
        List<Object> attrs = new ArrayList<>();
        for (int i = 0; i < events; i++) {
            attrs.addAll(List.of(i == 0 ? attr() : moreAttrs.get(i - 1), idsAt + 8L * i, 8L));
        }
        long[] present = new long[4];
        List<Long> table = new ArrayList<>();
        long featureAt = dataAt + data.size() + 16L * features.size();
        for (Map.Entry<Integer, byte[]> feature : features.entrySet()) {
            present[feature.getKey() / 64] |= 1L << feature.getKey();
            table.addAll(List.of(featureAt, (long) feature.getValue().length));
            featureAt += feature.getValue().length;
        }
        return encode(
                0x32454c4946524550L,
                (long) HEADER_SIZE,
                ATTR_SIZE + 16L,
                (long) HEADER_SIZE,
                idsAt - HEADER_SIZE,
                dataAt,
                (long) data.size(),
                new long[2],
                present,
                attrs.toArray(),
                LongStream.rangeClosed(1, events).toArray(),
                data.toByteArray(),
                table.toArray(),
                features.values().toArray());
    }

    public byte[] toPipe() {
        return encode(0x32454c4946524550L, 16L, 64, (short) 0, (short) (8 + ATTR_SIZE), attr(), data.toByteArray());
    }

    public Path writeTo(Path file) {
        try {
            return Files.write(file, toFile());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private long[] identifier() {
        return (sampleType & 1 << 16) == 0 ? new long[0] : new long[] {1};
    }

    private byte[] attr() {
        long bitFields = order == ByteOrder.LITTLE_ENDIAN ? flags : Long.reverse(flags);
        return encode(
                eventType,
                ATTR_SIZE,
                0L,
                period,
                sampleType,
                0L,
                bitFields,
                new long[3],
                branchSampleType,
                registers,
                0L,
                registers,
                new long[3]);
    }

    byte[] encode(Object... fields) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        for (Object field : fields) {
            out.writeBytes(
                    switch (field) {
                        case Short value ->
                            ByteBuffer.allocate(2).order(order).putShort(value).array();
                        case Integer value ->
                            ByteBuffer.allocate(4).order(order).putInt(value).array();
                        case Long value ->
                            ByteBuffer.allocate(8).order(order).putLong(value).array();
                        case String text -> Arrays.copyOf(text.getBytes(UTF_8), (text.getBytes(UTF_8).length + 8) & -8);
                        case byte[] bytes -> bytes;
                        case long[] words -> encode(LongStream.of(words).boxed().toArray());
                        case Object[] nested -> encode(nested);
                        default -> throw new IllegalArgumentException("cannot encode " + field);
                    });
        }
        return out.toByteArray();
    }

    /** Where the next record will be in the file. */
    public long position() {
        return HEADER_SIZE + (1 + moreAttrs.size()) * (ATTR_SIZE + 16L + 8) + data.size();
    }
}
