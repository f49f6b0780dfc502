package dev.pugmark.base.bytes;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Keeps other runs off a file's name while this one writes it or reads it back. The lock is on an empty file beside it,
 * since the name passes from one file to another. The kernel releases the lock of a run that is killed.
 */
public final class NameClaim implements AutoCloseable {
    /** Closing any channel to a file drops this process's locks on it, so a held one is never opened again. */
    private static final Map<Path, Thread> HELD = new HashMap<>();

    private static final NameClaim NOTHING_TO_HOLD = new NameClaim(Path.of(""), null);

    private final Path lock;
    private final @Nullable FileChannel channel;

    private NameClaim(Path lock, @Nullable FileChannel channel) {
        this.lock = lock;
        this.channel = channel;
    }

    /** Null if another run has the name. A thread may claim a name that it holds. */
    public static synchronized @Nullable NameClaim tryOn(Path name) {
        if (Files.exists(name) && !Files.isRegularFile(name)) {
            return NOTHING_TO_HOLD;
        }
        try {
            Path lock = lockOf(name);
            if (HELD.containsKey(lock)) {
                return isOurs(lock) ? NOTHING_TO_HOLD : null;
            }
            while (true) {
                try {
                    return take(lock);
                } catch (NoSuchFileException | FileAlreadyExistsException e) {
                    if (e instanceof NoSuchFileException && !Files.isDirectory(lock.resolveSibling("."))) {
                        throw e;
                    }
                    // Another run came or went meanwhile.
                }
            }
        } catch (IOException e) {
            // The file system has no locks, or cannot be written, which the writer is about to say.
            return NOTHING_TO_HOLD;
        }
    }

    static synchronized boolean isAnothers(Path name) {
        try {
            Path lock = lockOf(Files.isRegularFile(name) ? name.toRealPath() : name);
            return HELD.containsKey(lock) ? !isOurs(lock) : Files.isRegularFile(lock) && isLocked(lock);
        } catch (IOException e) {
            return false;
        }
    }

    @Override
    public void close() {
        synchronized (NameClaim.class) {
            if (channel != null && channel.isOpen()) {
                HELD.remove(lock);
                try (channel) {
                    Files.deleteIfExists(lock);
                } catch (IOException e) {
                    // The next run takes it over.
                }
            }
        }
    }

    private static @Nullable NameClaim take(Path lock) throws IOException {
        if (!Files.exists(lock, NOFOLLOW_LINKS)) {
            FileChannel.open(lock, CREATE_NEW, WRITE).close();
            PrivateFiles.makePublic(lock); // So that a run with sudo and one without see each other.
        }
        Object identity = identityOf(lock);
        FileChannel channel;
        try {
            channel = FileChannel.open(lock, READ, WRITE, NOFOLLOW_LINKS);
        } catch (AccessDeniedException e) {
            if (isLocked(lock)) {
                return null;
            }
            Files.delete(lock); // Left by a killed run of another user.
            throw new NoSuchFileException(lock.toString());
        }
        try {
            if (channel.tryLock() == null) {
                return null;
            } else if (!Objects.equals(identity, identityOf(lock))) {
                throw new FileAlreadyExistsException(lock.toString());
            }
            HELD.put(lock, Thread.currentThread());
            return new NameClaim(lock, channel);
        } finally {
            if (!HELD.containsKey(lock)) {
                channel.close();
            }
        }
    }

    private static boolean isLocked(Path lock) throws IOException {
        try (FileChannel channel = FileChannel.open(lock, READ, NOFOLLOW_LINKS)) {
            return channel.tryLock(0, Long.MAX_VALUE, true) == null;
        }
    }

    private static boolean isOurs(Path lock) {
        return Thread.currentThread().equals(HELD.get(lock));
    }

    private static @Nullable Object identityOf(Path lock) throws IOException {
        return Files.readAttributes(lock, BasicFileAttributes.class, NOFOLLOW_LINKS)
                .fileKey();
    }

    /** The name itself may be too long to add to. */
    private static Path lockOf(Path name) throws IOException {
        long hash = 0;
        for (char c : String.valueOf(name.getFileName()).toCharArray()) {
            hash = (hash ^ c) * 0x100000001b3L;
        }
        return name.toAbsolutePath()
                .resolveSibling(".")
                .toRealPath()
                .resolve(".pugmark-" + Long.toHexString(hash) + ".lock");
    }
}
