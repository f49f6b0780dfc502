package dev.pugmark.base.bytes;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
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

    /** Gives a new file the mode and group of the one that it replaces. Returns false if that was not the same user's. */
    public static boolean takeModeOf(Path former, Path replacement) throws IOException {
        PosixFileAttributeView view = Files.getFileAttributeView(replacement, PosixFileAttributeView.class);
        if (view == null || !Files.isRegularFile(former)) {
            return false;
        }
        PosixFileAttributes old = Files.readAttributes(former, PosixFileAttributes.class);
        Set<PosixFilePermission> mode = new HashSet<>(old.permissions());
        if (!old.owner().equals(view.getOwner())) {
            return false;
        }
        try {
            view.setGroup(old.group());
        } catch (FileSystemException e) {
            mode.removeAll(PosixFilePermissions.fromString("---rwx---")); // They were meant for other people.
        }
        view.setPermissions(mode);
        return true;
    }

    /** Does nothing where files have no modes. */
    public static void makePrivate(Path file) throws IOException {
        if (file.getFileSystem().supportedFileAttributeViews().contains("posix")) {
            Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
        }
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

    static void makePublic(Path file) {
        try {
            Files.setAttribute(
                    file, "posix:permissions", PosixFilePermissions.fromString("rw-r--r--"), LinkOption.NOFOLLOW_LINKS);
        } catch (IOException | UnsupportedOperationException e) {
            // This file system has no modes.
        }
    }

    /** By its mode, so that it holds for root too. */
    static boolean isReadOnly(Path file) {
        try {
            return !Files.getPosixFilePermissions(file).contains(PosixFilePermission.OWNER_WRITE);
        } catch (IOException | UnsupportedOperationException e) {
            return !Files.isWritable(file);
        }
    }

    static boolean isPublic(Path file) {
        try {
            return Files.getPosixFilePermissions(file).contains(PosixFilePermission.OTHERS_READ);
        } catch (IOException | UnsupportedOperationException e) {
            return false;
        }
    }
}
