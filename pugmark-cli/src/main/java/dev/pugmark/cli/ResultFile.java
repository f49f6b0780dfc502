package dev.pugmark.cli;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.bytes.FilesInUse;
import dev.pugmark.base.bytes.PrivateFiles;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.function.Consumer;

/** A file that a command writes. It appears only when complete, so a failed run leaves what was there. */
public final class ResultFile {
    private ResultFile() {}

    /** Fails now, before long work, if the file could not be written, or must not be. */
    public static void check(Path target) {
        FilesInUse.checkReplaceable(target);
        Path folder = requireNonNull(target.toAbsolutePath().resolveSibling("."));
        if (Files.isDirectory(target) || !Files.isDirectory(folder)) {
            throw new PugmarkException("cannot write " + target + ": "
                    + (Files.isDirectory(target) ? "it is a folder" : "its folder does not exist"));
        }
        boolean isReplaced = Files.isRegularFile(target) || !Files.exists(target);
        Failures.refuseIf(
                ((isReplaced && !Files.isWritable(folder)) || (Files.exists(target) && !Files.isWritable(target)))
                        && !isDescriptor(target),
                "cannot write " + target + ": permission denied");
    }

    /** A new file is private unless all that was read is public. One that is replaced keeps its mode. */
    public static void write(Path target, Consumer<OutputStream> content) {
        write(target, false, content);
    }

    /** Only its owner can read it, from the moment it exists. */
    static void writePrivate(Path target, Consumer<OutputStream> content) {
        write(target, true, content);
    }

    private static void write(Path target, boolean isPrivate, Consumer<OutputStream> content) {
        FilesInUse.checkReplaceable(target);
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
                try (OutputStream out = isPrivate || Files.exists(real) || !FilesInUse.arePublic()
                        ? Channels.newOutputStream(PrivateFiles.create(partial))
                        : Files.newOutputStream(partial, StandardOpenOption.CREATE_NEW)) {
                    content.accept(naming(target, out));
                }
                // Names, code and sources are looked up while the content is written.
                FilesInUse.checkReplaceable(target);
                if (!isPrivate && !PrivateFiles.takeModeOf(real, partial) && !FilesInUse.arePublic()) {
                    PrivateFiles.makePrivate(partial);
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
                Failures.attempt("cannot write " + target, () -> file.write(bytes, offset, length));
            }
        };
    }

    private static boolean isDescriptor(Path target) {
        return target.toString().startsWith("/dev/std")
                || target.startsWith("/dev/fd")
                || target.startsWith("/proc/self/fd");
    }
}
