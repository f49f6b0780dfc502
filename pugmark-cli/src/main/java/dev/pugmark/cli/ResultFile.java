package dev.pugmark.cli;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.bytes.Failures;
import dev.pugmark.bytes.PrivateFiles;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A file that a command writes. It appears only when complete, so a failed run leaves what was there. */
public final class ResultFile {
    private ResultFile() {}

    /** Fails now, before long work, if the file could not be written or is the input itself. */
    static void check(Path target, @Nullable Path input) {
        try {
            Path folder = requireNonNull(target.toAbsolutePath().resolveSibling("."));
            if (Files.isDirectory(target) || !Files.isDirectory(folder)) {
                throw new PugmarkException("cannot write " + target + ": "
                        + (Files.isDirectory(target) ? "it is a folder" : "its folder does not exist"));
            }
            if (!Files.isWritable(Files.exists(target) && !Files.isRegularFile(target) ? target : folder)
                    && !isDescriptor(target)) {
                throw new PugmarkException("cannot write " + target + ": permission denied");
            }
            if (input != null && Files.exists(target) && Files.isSameFile(target, input)) {
                throw new PugmarkException("cannot write " + target + ": it is the recording. Choose another name");
            }
        } catch (IOException e) {
            throw Failures.of("cannot write " + target, e);
        }
    }

    public static void write(Path target, Consumer<OutputStream> content) {
        write(target, false, content);
    }

    /** Only its owner can read it, from the moment it exists. */
    static void writePrivate(Path target, Consumer<OutputStream> content) {
        write(target, true, content);
    }

    private static void write(Path target, boolean isPrivate, Consumer<OutputStream> content) {
        try {
            // A device, a pipe or a file that the shell opened cannot be replaced.
            if (isDescriptor(target) || (Files.exists(target) && !Files.isRegularFile(target))) {
                try (OutputStream out = Files.newOutputStream(target, StandardOpenOption.APPEND)) {
                    content.accept(naming(target, out));
                }
                return;
            }
            Path real = Files.exists(target) ? target.toRealPath() : target;
            Path partial = PrivateFiles.temporaryName(real);
            partial.toFile().deleteOnExit(); // For Ctrl-C.
            try {
                try (OutputStream out = isPrivate
                        ? Channels.newOutputStream(PrivateFiles.create(partial))
                        : Files.newOutputStream(partial, StandardOpenOption.CREATE_NEW)) {
                    if (!isPrivate) {
                        keepPermissions(real, partial);
                    }
                    content.accept(naming(target, out));
                }
                Files.move(partial, real, StandardCopyOption.ATOMIC_MOVE);
            } finally {
                Files.deleteIfExists(partial);
            }
        } catch (IOException e) {
            throw Failures.of("cannot write " + target, e);
        }
    }

    /** The writers of the formats do not know where their bytes go. */
    private static OutputStream naming(Path target, OutputStream file) {
        return new FilterOutputStream(file) {
            @Override
            public void write(byte[] bytes, int offset, int length) {
                try {
                    file.write(bytes, offset, length);
                } catch (IOException e) {
                    throw Failures.of("cannot write " + target, e);
                }
            }
        };
    }

    private static boolean isDescriptor(Path target) {
        return target.toString().startsWith("/dev/std")
                || target.startsWith("/dev/fd")
                || target.startsWith("/proc/self/fd");
    }

    private static void keepPermissions(Path former, Path replacement) throws IOException {
        if (Files.exists(former)
                && former.getFileSystem().supportedFileAttributeViews().contains("posix")) {
            Files.setPosixFilePermissions(replacement, Files.getPosixFilePermissions(former));
        }
    }
}
