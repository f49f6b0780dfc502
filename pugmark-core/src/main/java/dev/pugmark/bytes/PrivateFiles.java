package dev.pugmark.bytes;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Files and folders that only their owner can read, from the moment they exist. */
public final class PrivateFiles {
    private PrivateFiles() {}

    /** A name beside {@code path} that another process would have to choose in the same nanosecond. */
    public static Path temporaryName(Path path) {
        return path.resolveSibling(
                ".pugmark-" + Thread.currentThread().threadId() + "-" + Long.toHexString(System.nanoTime()) + ".tmp");
    }

    /** Fails if the file exists. */
    public static FileChannel create(Path path, StandardOpenOption... more) throws IOException {
        Set<StandardOpenOption> options = new HashSet<>(List.of(more));
        Collections.addAll(options, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
        return FileChannel.open(path, options, mode(path, "rw-------"));
    }

    private static FileAttribute<?>[] mode(Path path, String permissions) {
        return path.getFileSystem().supportedFileAttributeViews().contains("posix")
                ? new FileAttribute<?>[] {
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(permissions))
                }
                : new FileAttribute<?>[0];
    }

    static void createFolders(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            Files.createDirectories(folder, mode(folder, "rwx------"));
        }
    }
}
