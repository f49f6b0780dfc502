package dev.pugmark.linux.wait;

import dev.pugmark.linux.host.CpuTime;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.machine.identity.TaskStat;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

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
    /** How often it has been said that the looks so far no longer count. */
    volatile int looksAsked;

    final AtomicBoolean isQueued = new AtomicBoolean();

    /** Its {@link #turns} at the last look that gave a stack. */
    long lookedAtTurn = Long.MIN_VALUE;

    /** {@link #looksAsked} as it was before that look. */
    int looksAnswered;

    long lastVisit;

    /** Whether it was not blocked at the last look. */
    boolean wasRunnable;

    /** When its present wait was first and last looked at. */
    long firstLook;

    long lastLook;
    String lastTarget = "";
    private @Nullable FileChannel statistics;
    private @Nullable FileChannel call;
    boolean hasStatistics = true;
    private final long[] words = new long[9];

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
        long turns = CpuTime.parse(scratch).turns();
        hasStatistics = turns != 0;
        return hasStatistics ? turns : activeNanos;
    }

    /** Null unless it is blocked. */
    @Nullable
    Stand stand(ByteBuffer scratch) throws IOException {
        call = call != null ? call : FileChannel.open(Path.of(folder, "syscall"));
        wasRunnable = call.read(scratch.clear(), 0) <= 0 || scratch.get(0) == 'r';
        if (wasRunnable) {
            return null;
        }
        // The thread may be woken at any moment, so no strings are made: "NUMBER [6 ARGUMENTS] SP PC", in hex but the
        // first.
        Arrays.fill(words, 0);
        int last = 0;
        for (int at = 0, end = scratch.position() - 1; at < end; at++) {
            int digit = Character.digit(scratch.get(at), 16);
            if (digit >= 0) {
                words[last] = words[last] * (last == 0 ? 10 : 16) + digit;
            } else if (scratch.get(at) == ' ' && last < words.length - 1) {
                last++;
            }
        }
        if (last < 2 || words[last - 1] == 0) {
            throw new IOException("it is the kernel's, or has ended");
        }
        return new Stand(last > 2 ? words[0] : -1, words[1], words[2], words[last - 1], words[last]);
    }

    boolean isHeldByPtrace() {
        String state = new TaskStat(KernelFiles.text(folder + "/stat")).text(TaskStat.STATE);
        // If it is runnable, it has just been let go.
        return state.equals("t") || state.equals("R");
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
}
