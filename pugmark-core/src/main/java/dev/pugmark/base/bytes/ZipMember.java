package dev.pugmark.base.bytes;

import dev.pugmark.PugmarkException;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.nio.file.ProviderNotFoundException;
import java.util.Map;

/** A file inside a zip file, named as Android does: {@code base.apk!/lib/arm64-v8a/libgame.so}. */
public final class ZipMember {
    public static final String SEPARATOR = "!/";

    private ZipMember() {}

    public static MappedFile open(Path zip, String member) {
        FilesInUse.noteRead(zip);
        try (FileSystem inside = FileSystems.newFileSystem(zip, Map.of("accessMode", "readOnly"))) {
            return MappedFile.open(inside.getPath("/", member));
        } catch (IOException | ProviderNotFoundException | IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new PugmarkException(zip + " is not a zip file, or is damaged", e);
        }
    }
}
