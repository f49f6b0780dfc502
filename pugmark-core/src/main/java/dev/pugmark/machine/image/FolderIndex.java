package dev.pugmark.machine.image;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.pugmark.PugmarkException;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.ElfFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The ELF files under {@code --symfs}, by build id, for those that are there under another name. */
final class FolderIndex {
    /** The folder may be a whole file system. The nearest entries are looked at first. */
    private static final int MOST_ENTRIES = 20_000;

    private static final byte[] MAGIC = {0x7f, 'E', 'L', 'F'};

    private final Map<String, List<String>> byId = new HashMap<>();

    FolderIndex(Path root) {
        ArrayDeque<Path> folders = new ArrayDeque<>(List.of(root));
        for (int left = MOST_ENTRIES; left > 0 && !folders.isEmpty(); ) {
            Path folder = folders.remove();
            String[] names = Objects.requireNonNullElse(folder.toFile().list(), new String[0]);
            Arrays.sort(names);
            for (int i = 0; i < names.length && left > 0; i++, left--) {
                visit(folder, names[i], folders);
            }
        }
    }

    /** With null, the files that have no id. */
    List<String> with(@Nullable BuildId id) {
        return byId.getOrDefault(id == null ? "" : id.padded(), List.of());
    }

    private void visit(Path folder, String name, ArrayDeque<Path> folders) {
        try {
            Path path = folder.resolve(name);
            if (Files.isDirectory(path, NOFOLLOW_LINKS)) {
                if (!List.of("proc", "sys", "dev").contains(name)) {
                    folders.add(path);
                }
            } else if (Files.isRegularFile(path) && startsAsElf(path)) {
                BuildId id = ElfFile.open(path).buildId();
                byId.computeIfAbsent(id == null ? "" : id.padded(), _ -> new ArrayList<>())
                        .add(path.toString());
            }
        } catch (IOException | PugmarkException | InvalidPathException e) {
            // Nobody named this file, so it is no fault that it cannot be read.
        }
    }

    private static boolean startsAsElf(Path path) throws IOException {
        try (InputStream in = Files.newInputStream(path)) {
            return Arrays.equals(in.readNBytes(MAGIC.length), MAGIC);
        }
    }
}
