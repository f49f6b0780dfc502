package dev.pugmark.linux.record;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.pugmark.base.bytes.FileStamp;
import dev.pugmark.binary.jit.PerfMap;
import dev.pugmark.linux.write.Encoder;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Follows a perf map as its runtime writes it, and notes when each line appeared. */
final class GrowingMap {
    /** Enough of what was read last to tell a file that has grown from one that was written anew. */
    private static final int OVERLAP = 64;

    /** A writer that buffers flushes whole blocks, of a multiple of this size. */
    private static final int BLOCK = 512;

    /** A runtime may write a line just after it has begun to run the code. */
    private static final long WRITING_NANOS = 1_000_000;

    private final ByteArrayOutputStream text = new ByteArrayOutputStream();
    private final List<PerfMap.Arrival> arrivals = new ArrayList<>();
    private @Nullable FileStamp seen;
    private long position;
    private byte[] overlap = {};
    private long lines;
    private long lastLook;
    private boolean isBuffered;

    /** Passes over what a former process left in the file, in case this one appends to it. */
    void skip(String path, FileStamp file) throws IOException {
        position = file.size();
        overlap = read(path, Math.max(0, position - OVERLAP), position);
        seen = file;
    }

    /**
     * Takes in the new lines. Call it just before the rings are emptied: all samples from before it are then known when
     * it is called again.
     *
     * @param file null if there is none now
     * @param clock null for the last call, which also takes an unfinished line
     * @throws IOException also if more than {@code room} bytes are new
     */
    void look(String path, @Nullable FileStamp file, @Nullable RecordClock clock, long room) throws IOException {
        if (clock != null && !arrivals.isEmpty() && arrivals.getLast().notAfter() == Long.MAX_VALUE) {
            PerfMap.Arrival open = arrivals.removeLast();
            arrivals.add(new PerfMap.Arrival(open.lines(), open.notBefore(), clock.newest()));
        }
        long notBefore = lines == 0 ? 0 : Math.max(0, lastLook - WRITING_NANOS);
        lastLook = clock == null ? lastLook : clock.earliestNow();
        if (file == null || (seen != null && seen.digest() == file.digest() && position == file.size())) {
            return;
        }
        if (seen != null && !(seen.isSameInode(file) && hasOnlyGrown(path, file))) {
            // The new file says what is there now, but not since when.
            position = 0;
            isBuffered = true;
        }
        seen = file;
        if (file.size() - position > room) {
            throw new IOException("it is too large");
        }
        byte[] added = read(path, position, file.size());
        int end = added.length;
        while (clock != null && end > 0 && added[end - 1] != '\n') {
            end--;
        }
        isBuffered |= end < added.length && file.size() % BLOCK == 0;
        if (end > 0) {
            position += end;
            overlap = Arrays.copyOfRange(added, Math.max(0, end - OVERLAP), end);
            append(Arrays.copyOf(added, end));
            arrivals.add(new PerfMap.Arrival(lines, notBefore, Long.MAX_VALUE));
        }
    }

    int size() {
        return text.size();
    }

    byte[] text() {
        return text.toByteArray();
    }

    byte[] arrivals() {
        Encoder out = new Encoder();
        for (PerfMap.Arrival arrival : arrivals) {
            out.u64(arrival.lines()).u64(isBuffered ? 0 : arrival.notBefore()).u64(arrival.notAfter());
        }
        return out.toArray();
    }

    private void append(byte[] added) {
        text.writeBytes(added);
        for (int i = 0; i < added.length; i++) {
            boolean isLast = i == added.length - 1;
            lines += isLast || added[i] == '\n' || (added[i] == '\r' && added[i + 1] != '\n') ? 1 : 0;
        }
    }

    private boolean hasOnlyGrown(String path, FileStamp file) throws IOException {
        return file.size() >= position && Arrays.equals(overlap, read(path, position - overlap.length, position));
    }

    private static byte[] read(String path, long from, long to) throws IOException {
        try (InputStream in = Files.newInputStream(Path.of(path), NOFOLLOW_LINKS)) {
            in.skipNBytes(from);
            return in.readNBytes((int) (to - from));
        } catch (EOFException | NoSuchFileException e) {
            return new byte[0]; // It is being written anew, which the next look sees.
        }
    }
}
