package dev.pugmark.linux.wait;

import org.jspecify.annotations.Nullable;
import java.nio.file.Files;
import java.nio.channels.FileChannel;
import java.nio.ByteBuffer;
import java.io.IOException;
import dev.pugmark.linux.host.KernelFiles;
import java.util.concurrent.atomic.AtomicBoolean;
import java.nio.file.Path;
import java.util.StringJoiner;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

/** One thread, as /proc shows it. The thread that empties the rings sets its volatile fields; the rest is the looker's. */
final class WatchedThread {
    /**
     * Where a blocked thread stands.
     *
     * @param call the number of its system call; -1 if it is in none
     */
    record Stand(long call, long firstArgument, long secondArgument, long stackPointer, long address) {}

    final int pid;
    final int tid;
    final String folder;

    /** When a switch of it was last heard of, on {@link System#nanoTime}'s clock. */
    volatile long activeNanos;

    volatile boolean hasExited;
    volatile boolean needsLook;
    final AtomicBoolean isQueued = new AtomicBoolean();

    /** Its {@link #turns} at the last look that gave a stack. */
    long lookedAtTurn = Long.MIN_VALUE;

    long lastVisit;
    private @Nullable FileChannel statistics;
    private @Nullable FileChannel call;
    private boolean hasStatistics = true;

    WatchedThread(int pid, int tid) {
        this.pid = pid;
        this.tid = tid;
        folder = "/proc/" + pid + "/task/" + tid;
    }

    /** A number that changes whenever it gets a CPU. Without the scheduler's statistics, it changes only later. */
    long turns(ByteBuffer scratch) throws IOException {
        if (statistics == null && hasStatistics) {
            hasStatistics = Files.exists(Path.of("/proc/self/schedstat"));
            statistics = hasStatistics ? FileChannel.open(Path.of(folder, "schedstat")) : null;
        }
        if (statistics == null) {
            return activeNanos;
        }
        statistics.read(scratch.clear(), 0);
        long turns = 0;
        for (int at = 0; at < scratch.position() - 1; at++) {
            turns = scratch.get(at) == ' ' ? 0 : turns * 10 + scratch.get(at) - '0';
        }
        return turns == 0 ? activeNanos : turns;
    }

    /** Null unless it is blocked. */
    @Nullable
    Stand stand(ByteBuffer scratch) throws IOException {
        call = call != null ? call : FileChannel.open(Path.of(folder, "syscall"));
        if (call.read(scratch.clear(), 0) <= 0 || scratch.get(0) == 'r') {
            return null;
        }
        String[] words = ISO_8859_1.decode(scratch.flip()).toString().strip().split(" ", -1);
        boolean isInCall = words.length > 3;
        long stackPointer = hex(words[words.length - 2]);
        if (stackPointer == 0) {
            throw new IOException("it is the kernel's, or has ended");
        }
        return new Stand(
                        Long.parseLong(words[0]),
                        isInCall ? hex(words[1]) : 0,
                        isInCall ? hex(words[2]) : 0,
                        stackPointer,
                        hex(words[words.length - 1]));
    }

    /** Lines of {@code function+0xOFFSET}, which only the administrator may read. */
    String kernelStack() {
        StringJoiner frames = new StringJoiner("\n");
        for (String line : KernelFiles.text(folder + "/stack").split("\n", -1)) {
            if (line.indexOf('/') > line.indexOf(' ')) {
                frames.add(line.substring(line.indexOf(' ') + 1, line.indexOf('/')));
            }
        }
        return frames.toString();
    }

    void closeFiles() {
        try (FileChannel _ = statistics;
                FileChannel _ = call) {
            statistics = null;
            call = null;
        } catch (IOException e) {
            // Nothing was written to them.
        }
    }

    private static long hex(String word) {
        return Long.parseUnsignedLong(word, 2, word.length(), 16);
    }
}
