package dev.pugmark.e2e.fuzz;

import dev.pugmark.base.text.Execution;
import dev.pugmark.linux.runtime.FrameTable;
import dev.pugmark.recording.perfdata.RecorderNotes;
import dev.pugmark.recording.perfdata.WaitNotes;
import dev.pugmark.recording.records.SampleNotes;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Recordings;
import dev.pugmark.testkit.TracepointRecordings;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** Recordings with the notes of our recorder, and with the scheduler's tracepoints. */
final class NoteSeeds {
    private static final int EVENT_UPDATE = 78;
    private static final long MILLI = 1_000_000;

    private NoteSeeds() {}

    static List<byte[]> all(Path folder) throws IOException {
        return List.of(stored("notes.data"), stored("waits.data"), stored("own.data"), inlinedDeeply(1, folder));
    }

    static byte[] stored(String name) throws IOException {
        return Files.readAllBytes(Prerequisites.root().resolve("pugmark-cli/src/test/resources/stored/" + name));
    }

    /** It has every kind of note. */
    static byte[] inlinedDeeply(int depth, Path folder) throws IOException {
        TracepointRecordings recording = new TracepointRecordings();
        Recordings file = recording.file;
        file.record(EVENT_UPDATE, 0, WaitNotes.BEGIN, 0L, MILLI, -1L)
                .record(EVENT_UPDATE, 0, RecorderNotes.KERNEL, 0L, 0x100L, 0x200L)
                .record(
                        EVENT_UPDATE,
                        0,
                        RecorderNotes.FILE,
                        0L,
                        new long[] {0, 0, 5, 1, 2, 3},
                        raw("\2ab0.0 /seed.so\0"))
                .exec(7, "seed")
                .mmap(Recordings.USER, 7, 0x1000, 0x1000, 0, "/seed.so")
                .mmap(Recordings.USER, 7, 0x4000, 0x1000, 0, "//anon")
                .fork(8, 8, 7);
        FrameTable frames = new FrameTable(record -> {
            byte[] content = new byte[record.remaining() - 8];
            record.get(record.position() + 8, content);
            file.record(EVENT_UPDATE, 0, content, 0L);
        });
        int outer = frames.frame(frames.method("a.B.run()", "a/B.java"), 7, Execution.COMPILED, 0);
        int inner = outer;
        for (int i = 0; i < depth; i++) {
            inner = frames.unconfirmed(frames.frame(frames.method("a.B.get(int)", ""), 9, Execution.INLINED, inner));
        }
        frames.remark("a remark");
        frames.flush();
        recording.switched(2 * MILLI, 0, 0, 0, 7, 0x1200).switched(2 * MILLI, 1, 0, 0, 8, 0x1200);
        recording.charged(3 * MILLI, 0, 7, MILLI).switched(3 * MILLI, 0, 7, TracepointRecordings.ASLEEP, 0, 0x1200);
        file.record(EVENT_UPDATE, 0, WaitNotes.LOOK, 0L, look(5 * MILLI, inner, outer));
        recording.woke(8 * MILLI, 1, 8, 7).switched(9 * MILLI, 0, 0, 0, 7, 0x1200);
        recording.switched(10 * MILLI, 1, 8, TracepointRecordings.PREEMPTED, 0, 0x1230);
        file.at(11 * MILLI).sideBand(14, 1 << 13, 7, 7).at(12 * MILLI).sideBand(14, 0, 7, 7);
        file.at(13 * MILLI).exit(7).record(EVENT_UPDATE, 0, WaitNotes.END, 0L, 14 * MILLI);
        return Files.readAllBytes(recording.writeTo(folder.resolve("notes")));
    }

    /** A sample of a waiting thread, with both kinds of note on its two frames. */
    private static byte[] look(long time, int inner, int outer) {
        ByteBuffer out = ByteBuffer.allocate(256).order(ByteOrder.LITTLE_ENDIAN);
        out.putInt(9)
                .putInt(Recordings.USER)
                .putLong(0x4010)
                .putInt(7)
                .putInt(7)
                .putLong(time);
        out.putLong(3).putLong(Recordings.USER_MARKER).putLong(0x4010).putLong(0x4020);
        int field = out.position();
        out.putInt(0).putLong(time - 10).putLong(MILLI).put(raw("futex\0futex 0x10\0do_futex+0x6e\0"));
        out.putInt(field, out.position() - field - 4);
        int note = SampleNotes.beginNote(SampleNotes.STACK, out);
        SampleNotes.endNote(note, out.put(raw("\1\2\0\1\1\1\201")));
        note = SampleNotes.beginNote(SampleNotes.RUNTIME_FRAMES, out);
        SampleNotes.endNote(note, out.putInt(inner).putInt(outer));
        SampleNotes.endField(field, out);
        return Arrays.copyOf(out.putShort(6, (short) out.position()).array(), out.position());
    }

    private static byte[] raw(String text) {
        return text.getBytes(StandardCharsets.ISO_8859_1);
    }
}
