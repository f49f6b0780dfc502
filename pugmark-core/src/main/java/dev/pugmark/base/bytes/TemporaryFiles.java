package dev.pugmark.base.bytes;

import dev.pugmark.PugmarkException;
import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Scratch space on disk that is private to the user and gone when closed, or when the process is killed. */
public final class TemporaryFiles {
    private static final long LEFT_FOR_OTHERS = 32 << 20;

    private TemporaryFiles() {}

    /** Fails shortly before the disk is full, so that other programs do not. */
    public static void requireRoom() throws IOException {
        File folder = folder().toFile();
        if (folder.getTotalSpace() > 0 && folder.getFreeSpace() < LEFT_FOR_OTHERS) {
            throw new IOException("less than 32 MiB is left");
        }
    }

    public static FileChannel open() throws IOException {
        // Files.createTempFile would first seed a secure random generator, which takes 30 ms.
        return PrivateFiles.create(
                PrivateFiles.temporaryName(folder().resolve("scratch")),
                StandardOpenOption.READ,
                StandardOpenOption.DELETE_ON_CLOSE);
    }

    public static PugmarkException failure(String subject, IOException cause) {
        return new PugmarkException(
                "cannot unpack " + subject + " in " + folder() + ": " + Failures.reason(cause)
                        + "; set TMPDIR to a folder with room",
                cause);
    }

    public static Path folder() {
        String chosen = System.getenv("TMPDIR");
        return Path.of(chosen == null || chosen.isEmpty() ? System.getProperty("java.io.tmpdir") : chosen);
    }
}
