package dev.pugmark.recording.perfdata;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.recording.records.Misc;

/** A binary that the header lists, with the {@link Misc} mode that it ran in. */
public record BuildIdEntry(BuildId id, String path, int mode) {
    private static final int FIELD_SIZE = 20;

    static BuildIdEntry read(Bytes record) {
        int misc = record.u16(4);
        int size = (misc & Misc.BUILD_ID_SIZE) != 0 ? Math.min(record.u8(12 + FIELD_SIZE), FIELD_SIZE) : FIELD_SIZE;
        return new BuildIdEntry(BuildId.of(record.toArray(12, size)), record.string(36), misc & Misc.MODE_MASK);
    }
}
