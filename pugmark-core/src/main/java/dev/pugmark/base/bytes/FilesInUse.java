package dev.pugmark.base.bytes;

import dev.pugmark.PugmarkException;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** The files that a command reads. They decide what it may write over, and who may read what it writes. */
public final class FilesInUse {
    private static final InheritableThreadLocal<@Nullable FilesInUse> CURRENT = new InheritableThreadLocal<>();

    private final Set<Path> read = ConcurrentHashMap.newKeySet();
    private final Set<Path> kept = ConcurrentHashMap.newKeySet();
    private volatile boolean hasReadStream;

    private FilesInUse() {}

    /** Runs a command, and notes what it and the threads that it starts read. Elsewhere nothing is noted. */
    public static int during(IntSupplier command) {
        CURRENT.set(new FilesInUse());
        try {
            return command.getAsInt();
        } finally {
            CURRENT.remove();
        }
    }

    /** Something of the file may get into the output. */
    public static void noteRead(Path file) {
        FilesInUse files = CURRENT.get();
        if (files != null && file.getFileSystem().equals(FileSystems.getDefault())) {
            files.read.add(file);
        }
    }

    /** The file was given to the command, which may or may not come to read it. */
    public static void noteGiven(Path file) {
        FilesInUse files = CURRENT.get();
        if (files != null) {
            files.kept.add(file);
        }
    }

    /** A pipe does not tell who may read what came through it. */
    public static void noteStream() {
        FilesInUse files = CURRENT.get();
        if (files != null) {
            files.hasReadStream = true;
        }
    }

    /** Whether every user may read all that the command has read. */
    public static boolean arePublic() {
        FilesInUse files = CURRENT.get();
        return files != null && !files.hasReadStream && files.read.stream().allMatch(PrivateFiles::isPublic);
    }

    /** Fails if writing {@code target} would destroy an input, a read-only file, or what another run is writing. */
    public static void checkReplaceable(Path target) {
        String objection = objectionTo(target);
        if (objection != null) {
            throw new PugmarkException("cannot write " + target + ": " + objection + ". Choose another name");
        }
    }

    /** Null if there is none. */
    public static @Nullable String objectionTo(Path target) {
        if (!target.isAbsolute() && FileNames.isWorkingFolderLost()) {
            throw new PugmarkException("cannot write " + target);
        } else if (NameClaim.isAnothers(target)) {
            return "another run of pugmark is still writing it";
        } else if (!Files.isRegularFile(target)) {
            boolean joinsRecording = String.valueOf(target.getFileName()).matches("data\\.\\d+")
                    && isInput(target.resolveSibling("data"));
            return joinsRecording ? "it would become a part of the recording in that folder" : null;
        }
        return isInput(target) ? "this command reads it" : PrivateFiles.isReadOnly(target) ? "it is read-only" : null;
    }

    private static boolean isInput(Path file) {
        FilesInUse files = CURRENT.get();
        return files != null && (isAmong(file, files.read) || isAmong(file, files.kept));
    }

    private static boolean isAmong(Path file, Set<Path> others) {
        for (Path other : others) {
            try {
                if (Files.isSameFile(file, other)) {
                    return true;
                }
            } catch (IOException e) {
                // What is not there cannot be lost.
            }
        }
        return false;
    }
}
