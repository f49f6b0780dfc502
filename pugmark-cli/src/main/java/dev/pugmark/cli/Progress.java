package dev.pugmark.cli;

import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.perfdata.PerfData;
import java.io.PrintStream;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A bar on the terminal while a recording is read. It appears only once the work has proved long, and leaves no trace. */
final class Progress implements AutoCloseable {
    private static final long FIRST_DELAY_MILLISECONDS = 700;
    private static final long INTERVAL_MILLISECONDS = 100;
    private static final int WIDTH = 30;

    private final PrintStream err;
    private final @Nullable Thread painter;
    private boolean closed;
    private boolean painted;

    /** {@code wanted} is false where results go to the same terminal meanwhile. */
    Progress(Console console, OpenRecording data, boolean wanted) {
        err = console.err();
        painter =
                wanted && console.errIsTerminal() ? Thread.ofPlatform().daemon().start(() -> follow(data)) : null;
    }

    static <T> T during(Console console, OpenRecording data, boolean wanted, Supplier<T> work) {
        try (Progress _ = new Progress(console, data, wanted)) {
            return work.get();
        }
    }

    static String bar(long done, long total) {
        if (total == 0) {
            return "Reading: " + (done >> 20) + " MB";
        }
        int filled = (int) (WIDTH * Math.min(1, (double) done / total));
        return "Reading [" + "#".repeat(filled) + "-".repeat(WIDTH - filled) + "] " + Math.min(100, 100 * done / total)
                + "%";
    }

    @Override
    public synchronized void close() {
        closed = true;
        if (painter != null) {
            painter.interrupt();
        }
        if (painted) {
            err.print("\r\033[K");
            err.flush();
        }
    }

    private void follow(OpenRecording recording) {
        try {
            for (Thread.sleep(FIRST_DELAY_MILLISECONDS); ; Thread.sleep(INTERVAL_MILLISECONDS)) {
                PerfData data = recording.data();
                paint(bar(data.inFileOrder().bytesRead(), data.size()));
            }
        } catch (InterruptedException e) {
            // The work is done.
        }
    }

    private synchronized void paint(String bar) {
        if (!closed) {
            painted = true;
            err.print("\r" + bar + "\033[K");
            err.flush();
        }
    }
}
