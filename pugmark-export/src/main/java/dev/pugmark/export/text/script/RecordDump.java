package dev.pugmark.export.text.script;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.perfdata.RawRecord;
import dev.pugmark.recording.perfdata.RecordSorter;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.MmapRecord;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.trace.spe.SpePacket;
import dev.pugmark.trace.spe.SpeSamples;
import java.io.OutputStream;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.SortedMap;

/** Every record in time order, as bytes and then as fields, and at the end their counts: {@code report -D}. */
public final class RecordDump {
    private static final int ROW = 16;

    private final PerfData data;
    private final TextBuffer out = new TextBuffer();
    private final SampleReader sample = new SampleReader();
    private final SampleDump samples;
    private boolean isSpe;

    private RecordDump(PerfData data) {
        this.data = data;
        samples = new SampleDump(data.header(), out);
    }

    public static void print(PerfData data, OutputStream stream) {
        RecordDump dump = new RecordDump(data);
        try {
            for (RecordSorter records = data.inTimeOrder(); records.next(); ) {
                dump.print(records.record(), records.time());
                dump.out.flushIfLarge(stream);
            }
            dump.out.put(counts(data));
        } finally {
            // What came before the damage is what the user is looking for.
            dump.out.flushTo(stream);
        }
    }

    private void print(RawRecord raw, long time) {
        Bytes record = raw.content();
        out.put("\n0x")
                .hex(raw.offset(), 0)
                .put('@')
                .name(data.input().name())
                .put(" [0x")
                .hex(raw.size, 0)
                .put("]: event: ")
                .decimal(raw.type, 0);
        out.put("\n.\n. ... raw event: size ").decimal(raw.size, 0).put(" bytes\n");
        for (int at = 0; at < record.length(); at += ROW) {
            printRow(record, at);
        }
        out.put('\n');
        Event event =
                RecordType.isKernel(raw.type) ? data.header().events().of(raw.bytes, raw.at, raw.type, raw.size) : null;
        if (event != null) {
            if (raw.type == RecordType.SAMPLE) {
                sample.read(raw.bytes, raw.at, event.layout());
            } else {
                sample.readSampleId(raw.bytes, raw.at, event.layout());
            }
            out.put(event.attr().samples(SampleType.CPU) ? sample.cpu + " " : "");
        }
        out.unsigned(time, 0, ' ')
                .put(" 0x")
                .hex(raw.offset(), 0)
                .put(" [0x")
                .hex(raw.size, 0)
                .put("]: PERF_RECORD_")
                .put(RecordType.name(raw.type));
        if (raw.type == RecordType.SAMPLE && event != null) {
            samples.print(sample, event.layout());
        } else {
            out.name(fields(raw.type, record)).put('\n');
            isSpe |= raw.type == RecordType.AUXTRACE_INFO && record.i32(8) == SpeSamples.AUXTRACE_TYPE;
            if (raw.type == RecordType.AUXTRACE && isSpe) {
                SpePacket.list(
                        raw.payload(), line -> out.put(". SPE ").put(line).put('\n'));
            }
            if (raw.type == RecordType.CALLCHAIN_DEFERRED) {
                samples.printChain(record, 24, record.cursor(24).checkedCount(record.i64(16), 8));
            }
        }
    }

    private void printRow(Bytes record, int from) {
        int count = Math.min(ROW, record.length() - from);
        out.put(".  ").put(HexFormat.of().toHexDigits((short) from)).put(": ");
        for (int i = 0; i < count; i++) {
            out.put(' ').hex(record.u8(from + i) >> 4, 0).hex(record.u8(from + i) & 15, 0);
        }
        out.repeat(' ', 3 * (ROW - count) + 2);
        for (int i = 0; i < count; i++) {
            int value = record.u8(from + i);
            out.put(value >= ' ' && value < 0x7f ? (char) value : '.');
        }
        out.put('\n');
    }

    /** A record as {@code script} prints it, after its thread and time. */
    static String lineOf(Bytes record) {
        int type = record.i32(0);
        int misc = record.u16(4);
        String words = switch (type) {
            case RecordType.LOST -> " lost " + Long.toUnsignedString(record.i64(16));
            case RecordType.SWITCH -> "%-12s".formatted(direction(misc));
            case RecordType.SWITCH_CPU_WIDE ->
                "%-12s  %s pid/tid: %5d/%-5d"
                        .formatted(
                                direction(misc),
                                (misc & Misc.SWITCH_OUT) != 0 ? "next" : "prev",
                                record.i32(8),
                                record.i32(12));
            default -> fields(type, record);
        };
        return "PERF_RECORD_" + RecordType.name(type) + words;
    }

    private static String fields(int type, Bytes r) {
        int misc = r.u16(4);
        return switch (type) {
            case RecordType.MMAP, RecordType.MMAP2 -> mapping(MmapRecord.read(r), type == RecordType.MMAP2, r);
            case RecordType.COMM ->
                ((misc & Misc.COMM_EXEC) != 0 ? " exec: " : ": ") + r.string(16) + ":" + r.i32(8) + "/" + r.i32(12);
            case RecordType.FORK, RecordType.EXIT ->
                "(" + r.i32(8) + ":" + r.i32(16) + "):(" + r.i32(12) + ":" + r.i32(20) + ")";
            case RecordType.LOST -> ": id:" + r.i64(8) + ": lost:" + r.i64(16);
            case RecordType.LOST_SAMPLES -> ": lost samples :" + r.i64(8);
            case RecordType.THROTTLE, RecordType.UNTHROTTLE -> ": time:" + r.i64(8) + " id:" + r.i64(16);
            case RecordType.SWITCH -> direction(misc);
            case RecordType.SWITCH_CPU_WIDE ->
                direction(misc) + ((misc & Misc.SWITCH_OUT) != 0 ? " next" : " prev") + " pid/tid: " + r.i32(8) + "/"
                        + r.i32(12);
            case RecordType.NAMESPACES -> " " + r.i32(8) + "/" + r.i32(12) + " - nr_namespaces: " + r.i64(16);
            case RecordType.KSYMBOL ->
                " addr " + Long.toHexString(r.i64(8)) + " len " + r.u32(16) + " type " + r.u16(20) + " flags 0x"
                        + Integer.toHexString(r.u16(22)) + " name " + r.string(24);
            case RecordType.BPF_EVENT -> " type " + r.u16(8) + ", flags " + r.u16(10) + ", id " + r.u32(12);
            case RecordType.CGROUP -> " cgroup: " + r.i64(8) + " " + r.string(16);
            case RecordType.TEXT_POKE ->
                " " + Long.toHexString(r.i64(8)) + " old len " + r.u16(16) + " new len " + r.u16(18);
            case RecordType.AUX ->
                " offset: " + hex(r.i64(8)) + " size: " + hex(r.i64(16)) + " flags: " + hex(r.i64(24));
            case RecordType.ITRACE_START -> " pid: " + r.i32(8) + " tid: " + r.i32(12);
            case RecordType.AUX_OUTPUT_HW_ID -> " hw_id: " + hex(r.i64(8));
            case RecordType.CALLCHAIN_DEFERRED -> " cookie: " + hex(r.i64(8));
            case RecordType.AUXTRACE ->
                " size: " + hex(r.i64(8)) + "  offset: " + hex(r.i64(16)) + "  ref: " + hex(r.i64(24)) + "  idx: "
                        + r.i32(32) + "  tid: " + r.i32(36) + "  cpu: " + r.i32(40);
            case RecordType.AUXTRACE_INFO -> " type: " + r.u32(8);
            case RecordType.ID_INDEX, RecordType.THREAD_MAP -> " nr: " + r.i64(8);
            case RecordType.FEATURE -> " " + Feature.name(r.u8(r.order() == ByteOrder.LITTLE_ENDIAN ? 8 : 15));
            default -> "";
        };
    }

    private static String mapping(MmapRecord mmap, boolean second, Bytes record) {
        String range = " " + mmap.pid() + "/" + mmap.tid() + ": [" + hex(mmap.start()) + "(" + hex(mmap.length())
                + ") @ " + hex(mmap.fileOffset());
        if (!second) {
            return range + "]: " + (mmap.isExecutable() ? "x " : "r ") + mmap.path();
        }
        String file = mmap.buildId() != null
                ? "<" + mmap.buildId() + ">"
                : "%02x:%02x %s %s"
                        .formatted(
                                mmap.device() >>> 32,
                                (int) mmap.device(),
                                Long.toUnsignedString(mmap.inode()),
                                Long.toUnsignedString(record.i64(56)));
        return range + " " + file + "]: " + ((mmap.protection() & MmapRecord.READ) != 0 ? "r" : "-")
                + ((mmap.protection() & MmapRecord.WRITE) != 0 ? "w" : "-") + (mmap.isExecutable() ? "x" : "-")
                + ((mmap.flags() & 1) != 0 ? "s " : "p ") + mmap.path();
    }

    private static String direction(int misc) {
        return (misc & Misc.SWITCH_OUT) == 0 ? " IN" : (misc & Misc.SWITCH_OUT_PREEMPT) != 0 ? " OUT preempt" : " OUT";
    }

    /** As C's {@code %#x}. */
    static String hex(long value) {
        return value == 0 ? "0" : "0x" + Long.toHexString(value);
    }

    /** The records read so far by type, as {@code perf report --stats} prints them. */
    public static String counts(PerfData data) {
        TextBuffer out = new TextBuffer();
        SortedMap<Integer, Long> counts = data.inFileOrder().counts();
        long total = counts.values().stream().mapToLong(Long::longValue).sum();
        out.put("\nAggregated stats:\n")
                .put(Numbers.padded("TOTAL", 20, ' '))
                .put(" events: ")
                .decimal(total, 10)
                .put('\n');
        counts.forEach((type, count) -> out.put(Numbers.padded(RecordType.name(type), 20, ' '))
                .put(" events: ")
                .decimal(count, 10)
                .put('\n'));
        return out.toString();
    }
}
