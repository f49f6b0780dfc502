package dev.pugmark.linux.keep;

import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.Fingerprint;
import dev.pugmark.linux.write.Encoder;
import dev.pugmark.recording.perfdata.RecorderNotes;
import dev.pugmark.recording.records.MmapRecord;
import dev.pugmark.recording.records.RecordType;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Writes what {@link RecorderNotes} reads. */
public final class NoteRecords {
    private NoteRecords() {}

    /** {@code print} is null for a file that was missed. */
    static byte[] file(
            MmapRecord mmap, boolean isUsual, long stamp, @Nullable Fingerprint print, @Nullable BuildId id) {
        byte[] idBytes = id == null ? new byte[0] : id.bytes();
        int idSize = Math.min(idBytes.length, BuildId.MOST_BYTES_RECORDED);
        return begin(RecorderNotes.FILE)
                .u64(isUsual ? 0 : mmap.pid())
                .u64(mmap.time())
                .u64(print == null ? 0 : stamp)
                .u64(print == null ? 0 : print.content())
                .u64(print == null ? 0 : print.code())
                .u64(print == null ? 0 : print.layout())
                .u8(idSize)
                .bytes(Arrays.copyOf(idBytes, idSize))
                .terminated(RecorderNotes.keyOf(mmap))
                .endRecord(0)
                .toArray();
    }

    static byte[] kernel(long[] landmarks) {
        Encoder out = begin(RecorderNotes.KERNEL);
        for (long distance : landmarks) {
            out.u64(distance);
        }
        return out.endRecord(0).toArray();
    }

    /** To perf, the id 0 stands for the first event. */
    public static Encoder begin(long type) {
        return new Encoder().beginRecord(RecordType.EVENT_UPDATE, 0).u64(type).u64(0);
    }
}
