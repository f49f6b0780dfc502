package dev.pugmark.linux.write;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.bytes.FilesInUse;
import dev.pugmark.base.bytes.NameClaim;
import dev.pugmark.base.bytes.PrivateFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A recording's file, private to its owner. It is made under a temporary name, so that a run that fails to start leaves
 * the former recording and its {@code .old} as they were. While it is open, no other run can have its name.
 */
public final class OutputFile implements AutoCloseable {
    private final Path path;
    private final FileChannel channel;
    private final boolean regular;
    private final @Nullable NameClaim claim;
    private @Nullable Path temporary;

    public OutputFile(Path path) {
        this.path = path;
        if (Files.isDirectory(path)) {
            throw new PugmarkException("cannot write " + path + ": it is a folder; name a file with -o");
        }
        regular = (!Files.exists(path) || Files.isRegularFile(path)) && !isStream(path);
        if (regular || Files.isRegularFile(path)) {
            checkFormer();
        }
        claim = regular ? NameClaim.tryOn(path) : null;
        if (regular && claim == null) {
            throw new PugmarkException(
                    "cannot write " + path + ": another run of pugmark is still writing it; name another file with -o");
        }
        try {
            if (regular) {
                temporary = PrivateFiles.temporaryName(path);
                channel = PrivateFiles.create(temporary);
            } else {
                channel = FileChannel.open(path, StandardOpenOption.APPEND);
            }
        } catch (IOException e) {
            release();
            throw new PugmarkException(
                    "cannot write " + path + ": " + Failures.reason(e) + "; name another file with -o", e);
        }
    }

    /** A device or a named pipe gets the pipe form. */
    public ChannelWriter writer() {
        return regular ? new FileFormWriter(channel, path.toString()) : new PipeFormWriter(channel, path.toString());
    }

    /** Takes the file's true name, and keeps what had it as {@code .old}. */
    public void publish() {
        if (temporary == null) {
            return;
        }
        try {
            if (hasFormer()) {
                Files.move(path, old(), StandardCopyOption.ATOMIC_MOVE);
            }
        } catch (IOException e) {
            throw Failures.of("cannot keep the former " + path + " as " + old(), e);
        }
        try {
            Files.move(temporary, path, StandardCopyOption.ATOMIC_MOVE);
            temporary = null;
        } catch (IOException e) {
            throw Failures.of("cannot replace " + path, e);
        }
    }

    /** Renames the published file as perf does with switched output, and gives the new name. */
    public Path addTimeToName() {
        DateTimeFormatter hundredths = DateTimeFormatter.ofPattern("yyyyMMddHHmmssSS", Locale.ROOT);
        long stamp = Long.parseLong(hundredths.format(LocalDateTime.now(ZoneId.systemDefault())));
        while (Files.exists(Path.of(path + "." + stamp))) {
            stamp++;
        }
        try {
            return Files.move(path, Path.of(path + "." + stamp));
        } catch (IOException e) {
            throw Failures.of("cannot rename " + path, e);
        }
    }

    @Override
    public void close() {
        try {
            channel.close();
            if (temporary != null) {
                Files.deleteIfExists(temporary);
            }
        } catch (IOException e) {
            throw Failures.of("cannot write " + path, e);
        } finally {
            release();
        }
    }

    private void release() {
        if (claim != null) {
            claim.close();
        }
    }

    private void checkFormer() {
        String objection = FilesInUse.objectionTo(path);
        if (objection != null) {
            throw new PugmarkException("cannot write " + path + ": " + objection + "; name another file with -o");
        }
        if (regular && hasFormer()) {
            boolean isFolder = Files.isDirectory(old(), LinkOption.NOFOLLOW_LINKS);
            objection = FilesInUse.objectionTo(old());
            if (isFolder || objection != null) {
                throw new PugmarkException("cannot keep the former " + path + " as " + old()
                        + (isFolder ? ", which is a folder" : ": " + objection)
                        + "; move that away, or name another file with -o");
            }
        }
    }

    private boolean hasFormer() {
        return path.toFile().length() > 0;
    }

    private Path old() {
        return Path.of(path + ".old");
    }

    /** These names lead to a file when output is redirected, but must never be renamed. */
    private static boolean isStream(Path path) {
        return path.toString().startsWith("/dev/std") || path.startsWith("/dev/fd") || path.startsWith("/proc");
    }
}
