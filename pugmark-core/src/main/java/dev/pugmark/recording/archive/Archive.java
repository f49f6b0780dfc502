package dev.pugmark.recording.archive;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.MappedFile;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLDecoder;
import java.nio.ByteOrder;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.ProviderNotFoundException;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * An archive, read in place. It is never unpacked into a folder: its paths belong to a read-only file system of its
 * own, so no name in it can reach a file of this machine.
 */
public final class Archive {
    static final String MANIFEST = "manifest";
    static final String FORMAT = "pugmark archive ";
    static final int VERSION = 1;

    private static final int ZIP_MAGIC = 0x04034b50;
    static final int MAX_MANIFEST_BYTES = 32 << 20;

    /** {@code file} is for {@link MappedFile#open}. */
    public record Entry(Role role, String key, String origin, Path file) {}

    private final Path path;
    private final Map<Role, Map<String, Entry>> entries = new EnumMap<>(Role.class);

    private Archive(Path path) {
        this.path = path;
    }

    public static boolean isArchive(MappedFile file) {
        return file.size() >= 4 && file.slice(0, 4, ByteOrder.LITTLE_ENDIAN).i32(0) == ZIP_MAGIC;
    }

    public static Archive open(Path path) {
        Archive archive = new Archive(path);
        try {
            archive.readManifest(FileSystems.newFileSystem(path, Map.of("accessMode", "readOnly")));
        } catch (NoSuchFileException e) {
            throw new PugmarkException(
                    path
                            + " is a zip file, but not one that pugmark archive wrote. Unpack it, and give -i the recording",
                    e);
        } catch (IOException | ProviderNotFoundException | IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new PugmarkException(
                    path + " is an archive, but it is cut short or damaged. Copy it again, as it was written", e);
        }
        return archive;
    }

    /** In the order in which they were written. */
    public List<Entry> all(Role role) {
        return List.copyOf(entries.getOrDefault(role, Map.of()).values());
    }

    public @Nullable Entry find(Role role, String key) {
        return entries.getOrDefault(role, Map.of()).get(key);
    }

    /** Whether a {@link MappedFile}'s name is that of one of its files. */
    public boolean holds(String name) {
        return name.startsWith(path + ":/");
    }

    private void readManifest(FileSystem zip) throws IOException {
        Iterator<String> lines;
        try (InputStream in = Files.newInputStream(zip.getPath(MANIFEST))) {
            byte[] bytes = in.readNBytes(MAX_MANIFEST_BYTES);
            if (in.read() >= 0) {
                throw new PugmarkException(
                        path
                                + " lists its files in more than 32 MiB, which is the limit. Make it again with pugmark archive");
            }
            // The zip file system does not check this; the other files have zstd's checksum.
            CRC32 checksum = new CRC32();
            checksum.update(bytes);
            if (!Files.getAttribute(zip.getPath(MANIFEST), "zip:crc").equals(checksum.getValue())) {
                throw new IOException("the manifest has another checksum");
            }
            lines = new String(bytes, UTF_8).lines().iterator();
        }
        String first = lines.hasNext() ? lines.next() : "";
        if (!first.startsWith(FORMAT)) {
            throw new NoSuchFileException(MANIFEST);
        }
        if (!first.equals(FORMAT + VERSION)) {
            throw new PugmarkException(
                    path + " is an archive in a later format; open it with the Pugmark that wrote it");
        }
        while (lines.hasNext()) {
            String[] fields = lines.next().split("\t", 5);
            if (fields.length < 4 || !Files.isRegularFile(zip.getPath(fields[1]))) {
                throw new IOException("a line of the manifest names no file");
            }
            Role role = Role.labelled(fields[0]);
            if (role != null && !fields[1].matches(role.label() + "/[^/]+")) {
                throw new IOException("a file is not in its role's folder");
            }
            if (role != null) {
                Entry entry = new Entry(
                        role,
                        URLDecoder.decode(fields[2], UTF_8),
                        URLDecoder.decode(fields[3], UTF_8),
                        zip.getPath(fields[1]).toAbsolutePath());
                entries.computeIfAbsent(role, _ -> new LinkedHashMap<>()).put(entry.key(), entry);
            }
        }
        if (!entries.containsKey(Role.RECORDING) && !entries.containsKey(Role.SNAPSHOT)) {
            throw new IOException("it has no recording");
        }
    }
}
