package dev.pugmark.base.bytes;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What a file system says of a file. Times are nanoseconds since 1970.
 *
 * @param device the major number in the upper half and the minor in the lower, as in a mapping's record
 * @param modified when its content was last written, by its own account: copying tools set this back
 * @param changed when anything about it last changed, its name and links too
 */
public record FileStamp(long device, long inode, long size, long modified, long changed, int links, int owner) {
    /** Null if there is no such file, or the system has no inodes. */
    public static @Nullable FileStamp of(String path) {
        try {
            Map<String, Object> found =
                    Files.readAttributes(Path.of(path), "unix:dev,ino,size,lastModifiedTime,ctime,nlink,uid");
            if (found.get("dev") instanceof Long dev
                    && found.get("ino") instanceof Long inode
                    && found.get("size") instanceof Long size
                    && found.get("lastModifiedTime") instanceof FileTime modified
                    && found.get("ctime") instanceof FileTime changed
                    && found.get("nlink") instanceof Integer links
                    && found.get("uid") instanceof Integer owner) {
                long major = dev >>> 8 & 0xfff;
                long minor = (dev & 0xff) | (dev >>> 12 & 0xfff00);
                return new FileStamp(major << 32 | minor, inode, size, nanos(modified), nanos(changed), links, owner);
            }
            return null;
        } catch (IOException | UnsupportedOperationException | InvalidPathException e) {
            return null;
        }
    }

    public static long nanos(FileTime time) {
        return time.to(TimeUnit.NANOSECONDS);
    }

    /** The present, on the clock of these times. */
    public static long now() {
        Instant now = Instant.now();
        return TimeUnit.SECONDS.toNanos(now.getEpochSecond()) + now.getNano();
    }

    public boolean isSameInode(FileStamp other) {
        return device == other.device && inode == other.inode;
    }

    /** One number that any change to the file changes. */
    public long digest() {
        return new ContentHash()
                .add(device)
                .add(inode)
                .add(size)
                .add(modified)
                .add(changed)
                .getValue();
    }
}
