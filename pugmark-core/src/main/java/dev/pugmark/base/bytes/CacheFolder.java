package dev.pugmark.base.bytes;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.PugmarkException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The folder of copies: private, bounded in size, and shared by recorders that run at the same time. Beside each copy
 * lies its hash, by which damage is noticed.
 */
public final class CacheFolder {
    private static final long DEFAULT_MEGABYTES = 2048;
    private static final String HASH = ".hash";
    private static final String OURS =
            "[0-9a-f]{8,}(-[0-9a-f]+)?\\.(elf|unpacked|fetched|missed|kallsyms(\\.boot)?)|\\.pugmark-.*\\.tmp";

    /** Writes a copy's content. */
    public interface Content {
        void writeTo(FileChannel out) throws IOException;
    }

    private final Path folder;
    private final long limit;
    private final Set<Path> inUse = ConcurrentHashMap.newKeySet();
    private volatile boolean grown;

    public CacheFolder(Path folder, long limit) {
        this.folder = folder;
        this.limit = limit;
    }

    /** The user's cache, bounded by {@code $PUGMARK_CACHE_MB}. */
    public static CacheFolder usual() {
        String megabytes = System.getenv().getOrDefault("PUGMARK_CACHE_MB", "");
        try {
            long limit = megabytes.isEmpty() ? DEFAULT_MEGABYTES : Integer.parseUnsignedInt(megabytes);
            return new CacheFolder(CacheFolder.defaultFolder(), limit << 20);
        } catch (NumberFormatException e) {
            throw new PugmarkException("PUGMARK_CACHE_MB is '" + megabytes + "'; set it to a number of megabytes", e);
        }
    }

    public static Path defaultFolder() {
        String chosen = System.getenv("PUGMARK_CACHE");
        if (chosen != null && !chosen.isEmpty()) {
            return Path.of(chosen);
        }
        String caches = System.getenv("XDG_CACHE_HOME");
        Path base = caches == null || caches.isEmpty() ? home().resolve(".cache") : Path.of(caches);
        return base.resolve("pugmark").resolve("build-id");
    }

    /** The JVM takes its home from the password file, but users and perf go by {@code $HOME}. */
    public static Path home() {
        String home = System.getenv("HOME");
        return Path.of(home == null || home.isEmpty() ? System.getProperty("user.home") : home);
    }

    public Path path() {
        return folder;
    }

    public long limit() {
        return limit;
    }

    /** Whether a file is a copy that has changed since it was stored. Those of version 0.1.0 have no hash to tell. */
    public static boolean isDamaged(MappedFile copy) {
        try {
            return !Arrays.equals(Files.readAllBytes(Path.of(copy.name() + HASH)), hashText(copy));
        } catch (IOException | InvalidPathException e) {
            return false;
        }
    }

    /** Opens a copy, and marks it as just used. Null if it is missing or damaged: storing it again mends either. */
    public @Nullable MappedFile open(Path copy) {
        inUse.add(copy);
        try {
            MappedFile file = copy.toFile().setLastModified(System.currentTimeMillis()) ? MappedFile.open(copy) : null;
            return file == null || isDamaged(file) ? null : file;
        } catch (PugmarkException e) {
            return null; // It is unreadable, or another process has just evicted it.
        }
    }

    /** Adds a copy if it passes the check. Readers never see a part of one. */
    public boolean store(Path copy, Content content, Predicate<Path> check) throws IOException {
        PrivateFiles.createFolders(folder);
        Path temporary = PrivateFiles.temporaryName(copy);
        try {
            try (FileChannel out = PrivateFiles.create(temporary)) {
                content.writeTo(out);
            }
            if (!check.test(temporary)) {
                return false;
            }
            storeHash(temporary, copy);
            Files.move(temporary, copy, StandardCopyOption.ATOMIC_MOVE);
            inUse.add(copy);
            grown = true;
            return true;
        } finally {
            Files.deleteIfExists(temporary);
        }
    }

    /** Removes the least recently used copies until the rest fit; this recording's own go last. */
    public void trim() throws IOException {
        if (!grown) {
            return;
        }
        record Copy(Path path, long size, long used) {}
        List<Copy> copies = new ArrayList<>();
        long total = 0;
        for (String name : Objects.requireNonNullElse(folder.toFile().list(), new String[0])) {
            // The user may have pointed us at a folder that holds other things.
            if (name.matches(OURS)) {
                Path path = folder.resolve(name);
                long used =
                        inUse.contains(path) ? Long.MAX_VALUE : path.toFile().lastModified();
                copies.add(new Copy(path, path.toFile().length(), used));
                total += copies.getLast().size();
            }
        }
        copies.sort(Comparator.comparingLong(Copy::used));
        for (int i = 0; total > limit && i < copies.size(); i++) {
            Files.deleteIfExists(copies.get(i).path());
            Files.deleteIfExists(Path.of(copies.get(i).path() + HASH));
            total -= copies.get(i).size();
        }
    }

    private static void storeHash(Path content, Path copy) throws IOException {
        Path temporary = PrivateFiles.temporaryName(copy);
        try {
            try (FileChannel out = PrivateFiles.create(temporary)) {
                out.write(ByteBuffer.wrap(hashText(MappedFile.open(content))));
            }
            Files.move(temporary, Path.of(copy + HASH), StandardCopyOption.ATOMIC_MOVE);
        } catch (PugmarkException e) {
            throw new IOException(e.getMessage(), e);
        } finally {
            Files.deleteIfExists(temporary);
        }
    }

    private static byte[] hashText(MappedFile file) {
        return HexFormat.of().toHexDigits(file.hash()).getBytes(UTF_8);
    }
}
