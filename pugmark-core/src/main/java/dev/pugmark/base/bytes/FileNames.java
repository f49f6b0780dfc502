package dev.pugmark.base.bytes;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.PugmarkException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;

/** The JVM puts U+FFFD for the bytes of a name that it cannot decode, and so would use another file. */
public final class FileNames {
    public static final String LOST_FOLDER = "the working folder's name is not UTF-8, so Java finds no file from it."
            + " Rename it, or name each file by a full path that is UTF-8, as through a link";

    private static final char REPLACED = '\ufffd';

    private FileNames() {}

    /** For a name from the command line. */
    public static void checkArgument(String name) {
        if (name.indexOf(REPLACED) >= 0 && !wasTyped(name)) {
            throw new PugmarkException("the name " + name
                    + " is not UTF-8, so Java cannot use it. Rename it, or go through a link with a plain name");
        }
    }

    public static boolean isWorkingFolderLost() {
        String folder = System.getProperty("user.dir");
        try {
            return folder.indexOf(REPLACED) >= 0 && !Files.isSameFile(Path.of(folder), Path.of("/proc/self/cwd"));
        } catch (IOException | InvalidPathException e) {
            return true;
        }
    }

    /** A name may really have that character. */
    private static boolean wasTyped(String name) {
        try {
            return Files.readString(Path.of("/proc/self/cmdline"), ISO_8859_1)
                    .contains(new String(name.getBytes(UTF_8), ISO_8859_1));
        } catch (IOException e) {
            return false;
        }
    }
}
