package dev.pugmark.recording.records;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.elf.BuildId;
import org.jspecify.annotations.Nullable;

/**
 * An MMAP or MMAP2 record.
 *
 * @param device the major number in the upper half, the minor in the lower; like the inode, 0 if not recorded
 * @param generation tells apart the files that have had one inode in turn; 0 if not recorded
 * @param time 0 for a mapping that is older than the recording
 * @param protection the {@code PROT_} bits; for MMAP, made up from the data flag
 */
public record MmapRecord(
        int mode,
        int pid,
        int tid,
        long start,
        long length,
        long fileOffset,
        @Nullable BuildId buildId,
        long device,
        long inode,
        long generation,
        long time,
        int protection,
        int flags,
        String path) {
    public static final int READ = 1;
    public static final int WRITE = 2;
    public static final int EXECUTE = 4;
    /** simpleperf's mark on a method that Android's runtime compiled. Its symbol has the address at which it ran. */
    private static final int JIT_METHOD = 0x4000;

    private static final int SHARED = 1;
    private static final int MAX_BUILD_ID_SIZE = 20;
    private static final String DELETED = " (deleted)";

    /** {@code record} is the whole record, with its header. */
    public static MmapRecord read(Bytes record) {
        return read(record, 0);
    }

    public static MmapRecord read(Bytes record, long time) {
        int misc = record.u16(4);
        boolean second = record.i32(0) == RecordType.MMAP2;
        boolean hasBuildId = second && (misc & Misc.MMAP_BUILD_ID) != 0;
        int idSize = hasBuildId ? Math.min(record.u8(40), MAX_BUILD_ID_SIZE) : 0;
        int impliedProtection = (misc & Misc.MMAP_DATA) != 0 ? READ : READ | EXECUTE;
        int protection = second ? record.i32(64) : 0;
        boolean isJitMethod = (protection & JIT_METHOD) != 0;
        // hiperf starts the kernel at the last address when it is hidden, where perf starts it at the first.
        boolean isHidden = record.i64(16) == -1 && record.i64(24) == 0;
        long start = isHidden ? 0 : record.i64(16);
        return new MmapRecord(
                misc & Misc.MODE_MASK,
                record.i32(8),
                record.i32(12),
                start,
                record.i64(24),
                isJitMethod ? start : record.i64(32),
                idSize == 0 ? null : BuildId.of(record.toArray(44, idSize)),
                second && !hasBuildId ? record.u32(40) << 32 | record.u32(44) : 0,
                second && !hasBuildId ? record.i64(48) : 0,
                second && !hasBuildId ? record.i64(56) : 0,
                time,
                // Some tools leave the protection out.
                protection != 0 && !isJitMethod ? protection : impliedProtection,
                second ? record.i32(68) : 0,
                record.string(second ? 72 : 40));
    }

    /** Whether the file had lost its name by then, or never had one. */
    public boolean isDeleted() {
        return path.endsWith(DELETED);
    }

    /** The path without the kernel's mark of a deleted file. */
    public String plainPath() {
        return isDeleted() ? path.substring(0, path.length() - DELETED.length()) : path;
    }

    /**
     * Whether this may be a runtime's code, though it is in a file. A runtime that never lets code be writable maps a
     * nameless file twice, and .NET maps its precompiled methods from files that are not ELF.
     */
    public boolean mayBeGenerated() {
        return isExecutable() && buildId == null && (isDeleted() || isShared() || path.endsWith(".dll"));
    }

    /** No loader maps a binary so. */
    public boolean isShared() {
        return (flags & SHARED) != 0;
    }

    public boolean isExecutable() {
        return (protection & EXECUTE) != 0;
    }
}
