package dev.pugmark.image;

import dev.pugmark.perfdata.Feature;
import dev.pugmark.perfdata.Features;
import dev.pugmark.perfdata.PerfData;
import dev.pugmark.records.MmapRecord;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Tells, without a build id from the moment of mapping, whether a file on this machine is the one that was mapped. */
final class FileIdentity {
    /** perf reads its build ids a moment after the last sample. */
    private static final Duration CLOSING_TIME = Duration.ofSeconds(2);

    private final PerfData data;

    FileIdentity(PerfData data) {
        this.data = data;
    }

    /** Whether the file has the mapping's device and inode. */
    boolean isSameInode(String path, MmapRecord mmap) {
        Status status = status(path);
        return status != null && status.device() == mmap.device() && status.inode() == mmap.inode();
    }

    /** perf takes the header's build ids from the files as they are at the end, so they cannot show this. */
    boolean wasReplacedWhileRecording(String path, MmapRecord mmap) {
        Status status = status(path);
        Instant end = recordingEnd();
        Long span = data.header().features().read(Feature.SAMPLE_TIME, in -> -in.i64() + in.i64());
        return status != null
                && end != null
                && span != null
                && isOtherInode(status, mmap)
                && status.changed().isBefore(end)
                && status.changed().isAfter(end.minusNanos(span).minus(CLOSING_TIME));
    }

    /** Why a file cannot stand for a mapping that has no build id at all; null if it can. */
    @Nullable
    String objection(String path, MmapRecord mmap) {
        Status status = status(path);
        Instant end = recordingEnd();
        if (!isSameInode(path, mmap) && !ThisMachine.isNamedIn(data.header().features())) {
            return "may be another build: the recording has no build id for it, and does not seem to be from this machine"
                    + " (--symfs / uses it all the same)";
        }
        if (status != null
                && (isOtherInode(status, mmap)
                        || wasWrittenSinceMapped(status, mmap)
                        || (end != null && status.modified().isAfter(end)))) {
            return "has changed since it was mapped";
        }
        return null;
    }

    /** Whether the file now at the path is known not to be the very one that was mapped. */
    boolean isOtherFile(String path, MmapRecord mmap) {
        Status status = status(path);
        return status != null
                && isOtherInode(status, mmap)
                && ThisMachine.isNamedIn(data.header().features());
    }

    private record State(String path, long inode, long modified) {}

    private boolean wasWrittenSinceMapped(Status status, MmapRecord mmap) {
        for (State state : data.header()
                .features()
                .readList(Feature.FILE_STATES, in -> new State(Features.string(in), in.i64(), in.i64()))) {
            if (state.inode() == mmap.inode() && state.path().equals(mmap.path())) {
                return !status.modified().equals(Instant.EPOCH.plusNanos(state.modified()));
            }
        }
        return false;
    }

    /** On another device, as through an overlay, inodes cannot be compared. */
    private static boolean isOtherInode(Status status, MmapRecord mmap) {
        return mmap.inode() != 0 && status.device() == mmap.device() && status.inode() != mmap.inode();
    }

    private @Nullable Instant recordingEnd() {
        Path recording = data.input().path();
        Status status = recording == null ? null : status(recording.toString());
        return status == null ? null : status.modified();
    }

    /** {@code device} is the major number in the upper half and the minor in the lower. */
    private record Status(long device, long inode, Instant modified, Instant changed) {}

    private static @Nullable Status status(String path) {
        try {
            Map<String, Object> found = Files.readAttributes(Path.of(path), "unix:dev,ino,lastModifiedTime,ctime");
            if (found.get("dev") instanceof Long dev
                    && found.get("ino") instanceof Long inode
                    && found.get("lastModifiedTime") instanceof FileTime modified
                    && found.get("ctime") instanceof FileTime changed) {
                long major = dev >>> 8 & 0xfff;
                long minor = (dev & 0xff) | (dev >>> 12 & 0xfff00);
                return new Status(major << 32 | minor, inode, modified.toInstant(), changed.toInstant());
            }
            return null;
        } catch (IOException | UnsupportedOperationException | InvalidPathException e) {
            return null;
        }
    }
}
