package dev.pugmark.bench;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;

/** Writes a recording as if its workload had run several times in a row, each time under new process ids. */
final class LongRecording {
    private static final int ATTRS_AT = 24;
    private static final int DATA_AT = 40;
    private static final int FEATURES_AT = 72;
    private static final int SAMPLE_TYPE_AT = 24;
    private static final long LEADING_FIELDS = SampleType.IP | SampleType.TID | SampleType.TIME;
    private static final long OTHER_IDS = SampleType.ID | SampleType.STREAM_ID | SampleType.CPU | SampleType.IDENTIFIER;
    private static final int FIRST_TOOL_RECORD = 64;
    private static final int PID_STEP = 1 << 22;
    private static final long TIME_STEP = 3_600_000_000_000L;

    private final ByteBuffer file;

    private LongRecording(ByteBuffer file) {
        this.file = file;
    }

    /** The source is a file of this machine's byte order, whose records end with only a thread and a time. */
    static void write(Path source, int times, Path target) throws IOException {
        ByteBuffer file =
                ByteBuffer.allocateDirect(Math.toIntExact(Files.size(source))).order(ByteOrder.nativeOrder());
        try (FileChannel in = FileChannel.open(source);
                FileChannel out = FileChannel.open(target, CREATE_NEW, WRITE)) {
            while (file.hasRemaining() && in.read(file) >= 0) {
                // Until it is full.
            }
            new LongRecording(file).write(times, out);
        }
    }

    private void write(int times, FileChannel out) throws IOException {
        long sampleType = file.getLong((int) file.getLong(ATTRS_AT) + SAMPLE_TYPE_AT);
        if ((sampleType & (LEADING_FIELDS | OTHER_IDS)) != LEADING_FIELDS) {
            throw new IllegalArgumentException("cannot repeat samples of type " + Long.toHexString(sampleType));
        }
        int start = (int) file.getLong(DATA_AT);
        int size = (int) file.getLong(DATA_AT + Long.BYTES);
        long growth = (long) size * (times - 1);
        file.putLong(DATA_AT + Long.BYTES, size + growth);
        int sections = BitSet.valueOf(file.slice(FEATURES_AT, 32)).cardinality();
        for (int i = 0; i < sections; i++) {
            file.putLong(start + size + 16 * i, file.getLong(start + size + 16 * i) + growth);
        }
        copy(0, start, out);
        for (int i = 0; i < times; i++) {
            copy(start, size, out);
            for (int at = start; at < start + size; at += file.getChar(at + 6)) {
                advance(at);
            }
        }
        copy(start + size, file.capacity() - start - size, out);
    }

    private void advance(int record) {
        int type = file.getInt(record);
        if (type == RecordType.SAMPLE) {
            advanceThreadAndTime(record + 16);
        } else if (type < FIRST_TOOL_RECORD) {
            advanceThreadAndTime(record + file.getChar(record + 6) - 16);
            if (type == RecordType.FORK || type == RecordType.EXIT) {
                advanceIds(record + 8);
                advanceThreadAndTime(record + 16);
            } else if (type == RecordType.COMM || type == RecordType.MMAP2) {
                advanceIds(record + 8);
            }
        }
    }

    private void advanceThreadAndTime(int at) {
        advanceIds(at);
        file.putLong(at + 8, file.getLong(at + 8) + TIME_STEP);
    }

    private void advanceIds(int at) {
        for (int id = at; id <= at + Integer.BYTES; id += Integer.BYTES) {
            file.putInt(id, file.getInt(id) > 0 ? file.getInt(id) + PID_STEP : file.getInt(id));
        }
    }

    private void copy(int start, int size, FileChannel out) throws IOException {
        for (ByteBuffer part = file.slice(start, size); part.hasRemaining(); ) {
            out.write(part);
        }
    }
}
