package dev.pugmark.linux.keep;

import dev.pugmark.PugmarkException;
import dev.pugmark.elf.ElfFile;
import dev.pugmark.model.BuildId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An executable mapping of a file.
 *
 * @param id the build id that the kernel saw when it was mapped; null if it could not read one
 * @param inode the file's inode, which the kernel gives when it gives no build id
 */
public record MappedBinary(
        int pid,
        long start,
        long end,
        String path,
        @Nullable BuildId id,
        long inode) {
    /** The file that is mapped, by whichever way still leads to it; null if none does. */
    public @Nullable ElfFile open() {
        String process = "/proc/" + pid;
        // The first and third outlive the file's name; the second reaches into a container.
        for (String way : List.of(
                process + "/map_files/" + Long.toHexString(start) + "-" + Long.toHexString(end),
                process + "/root" + path,
                process + "/exe",
                path)) {
            ElfFile file = openIfSame(way);
            if (file != null) {
                return file;
            }
        }
        return null;
    }

    private @Nullable ElfFile openIfSame(String way) {
        try {
            Path candidate = Path.of(way);
            if (!Files.isRegularFile(candidate)
                    || (id == null && !Long.valueOf(inode).equals(Files.getAttribute(candidate, "unix:ino")))) {
                return null;
            }
            ElfFile file = ElfFile.open(candidate);
            BuildId found = file.buildId();
            return found != null && (id == null || found.matches(id)) ? file : null;
        } catch (IOException | PugmarkException | InvalidPathException | InternalError unusable) {
            return null;
        }
    }
}
