package dev.pugmark.linux.write;

import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.MmapRecord;
import dev.pugmark.recording.records.RecordType;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The kernel's records of threads and mappings, each up to its sample id. The caller ends the record. */
public final class TaskRecords {
    public static final int BUILD_ID_SIZE = 20;

    private TaskRecords() {}

    /** A FORK or an EXIT. */
    public static Encoder task(Encoder out, int type, int misc, int pid, int tid, int parent, long time) {
        return out.beginRecord(type, misc)
                .u32(pid)
                .u32(parent)
                .u32(tid)
                .u32(parent)
                .u64(time);
    }

    public static Encoder name(Encoder out, int misc, int pid, int tid, String name) {
        return out.beginRecord(RecordType.COMM, misc).u32(pid).u32(tid).terminated(name);
    }

    /** An {@code id} takes the place of the device and the inode. */
    public static Encoder mapping(Encoder out, MmapRecord mmap, @Nullable BuildId id) {
        int misc = mmap.mode() | (mmap.isExecutable() ? 0 : Misc.MMAP_DATA) | (id == null ? 0 : Misc.MMAP_BUILD_ID);
        out.beginRecord(RecordType.MMAP2, misc).u32(mmap.pid()).u32(mmap.tid());
        out.u64(mmap.start()).u64(mmap.length()).u64(mmap.fileOffset());
        if (id == null) {
            out.u32((int) (mmap.device() >>> 32)).u32((int) mmap.device());
            out.u64(mmap.inode()).u64(0);
        } else {
            byte[] bytes = id.recorded().bytes();
            out.u8(bytes.length).zeros(3).bytes(Arrays.copyOf(bytes, BUILD_ID_SIZE));
        }
        return out.u32(mmap.protection()).u32(mmap.flags()).terminated(mmap.path());
    }
}
