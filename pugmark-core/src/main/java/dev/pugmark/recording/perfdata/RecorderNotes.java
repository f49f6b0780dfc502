package dev.pugmark.recording.perfdata;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.base.bytes.HeapLimit;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.Fingerprint;
import dev.pugmark.recording.records.MmapRecord;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * What our recorder found out about the files that ran. A note is an EVENT_UPDATE record of a type of our own, which
 * other tools pass over, so it is also in a pipe and in the file of a recorder that was killed. Thread-safe.
 */
public final class RecorderNotes {
    /** "PMF1": then {@link MappedFileNote}'s numbers in order, its build id and the mapping's {@link #keyOf key}. */
    public static final long FILE = 0x31464d50;

    /** "PMK1": then the distances of some well-known functions from the kernel's reference symbol. */
    public static final long KERNEL = 0x314b4d50;

    /**
     * The file behind a mapping.
     *
     * @param pid with {@code time}, the one mapping that it is about; 0 if it holds for all that have no note of their own
     * @param stamp the {@link FileStamp#digest}
     * @param print null if the file was gone or replaced before the recorder could open it
     */
    public record MappedFileNote(
            int pid,
            long time,
            long stamp,
            @Nullable Fingerprint print,
            @Nullable BuildId id) {}

    private final Map<String, MappedFileNote> files = new ConcurrentHashMap<>();
    private final RuntimeNotes runtimes = new RuntimeNotes();
    private final WaitNotes waits = new WaitNotes();
    private volatile boolean hasExceptions;
    private volatile Bytes kernelLandmarks = Bytes.EMPTY;

    public WaitNotes waits() {
        return waits;
    }

    public RuntimeNotes runtimes() {
        return runtimes;
    }

    /** What the kernel tells of a mapped file. Different files can share it. */
    public static String keyOf(MmapRecord mmap) {
        return (mmap.buildId() != null ? mmap.buildId() : mmap.inode() + "." + mmap.generation()) + " " + mmap.path();
    }

    /** The note of a mapping whose file is not the usual one for its key. */
    public @Nullable MappedFileNote exceptionFor(MmapRecord mmap) {
        return hasExceptions ? files.get(mmap.pid() + "@" + mmap.time() + " " + keyOf(mmap)) : null;
    }

    public @Nullable MappedFileNote usualFor(MmapRecord mmap) {
        return files.get(keyOf(mmap));
    }

    /** None if they were not noted. */
    public long[] kernelLandmarks() {
        Bytes noted = kernelLandmarks;
        return Header.readIds(noted.cursor(0), noted.length() / Long.BYTES);
    }

    void absorb(Bytes update) {
        long type = update.i64(8);
        waits.absorb(type, update);
        if (type == KERNEL) {
            kernelLandmarks = Bytes.copyOf(update.toArray(24, update.length() - 24), update.order(), update.origin());
        } else if (type == RuntimeNotes.TYPE) {
            runtimes.absorb(update.slice(24));
        } else if (type == FILE) {
            HeapLimit.MAPPINGS.check(files.size());
            Cursor in = update.cursor(24);
            int pid = (int) in.i64();
            long time = in.i64();
            long stamp = in.i64();
            Fingerprint print = new Fingerprint(in.i64(), in.i64(), in.i64());
            Bytes id = in.slice(in.u8());
            files.put(
                    pid == 0 ? in.string() : pid + "@" + time + " " + in.string(),
                    new MappedFileNote(
                            pid,
                            time,
                            stamp,
                            stamp == 0 ? null : print,
                            id.length() == 0 ? null : BuildId.of(id.toArray(0, id.length()))));
            hasExceptions |= pid != 0;
        }
    }
}
