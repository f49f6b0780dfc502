package dev.pugmark.linux.record;

import dev.pugmark.linux.process.Signal;
import dev.pugmark.linux.process.Workload;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The way out of a recording that was told to stop and cannot: its reader has stalled, or its command ignores signals.
 * It says what is waited for, and from then on a further signal ends the process. The file is readable at any moment.
 */
final class Ending implements AutoCloseable {
    private static final long PATIENCE_MILLIS = 2500;

    private final Consumer<String> remarks;
    private final boolean isStream;
    private final CountDownLatch over = new CountDownLatch(1);
    private volatile boolean isWritten;
    private volatile boolean wasAnnounced;
    private boolean isWatching;

    Ending(Consumer<String> remarks, boolean isStream) {
        this.remarks = remarks;
        this.isStream = isStream;
    }

    /** Only the command is left to wait for. */
    void recordingIsWritten() {
        isWritten = true;
    }

    synchronized void signalled(Signal signal, @Nullable Workload command) {
        if (wasAnnounced && over.getCount() > 0) {
            if (command != null) {
                command.terminate();
            }
            remarks.accept(
                    isWritten && command != null
                            ? "process " + command.pid() + " still runs; end it with kill -9 " + command.pid()
                            : "the recording is unfinished; what was written can be read");
            Runtime.getRuntime().halt(128 + signal.number());
        }
        if (!isWatching) {
            isWatching = true;
            Thread.ofPlatform().daemon().name("pugmark-ending").start(this::announceIfSlow);
        }
    }

    @Override
    public void close() {
        over.countDown();
    }

    private void announceIfSlow() {
        try {
            if (!over.await(PATIENCE_MILLIS, TimeUnit.MILLISECONDS)) {
                wasAnnounced = true;
                remarks.accept((isWritten
                                ? "the recording is complete, but the command has not ended"
                                : isStream
                                        ? "waiting for the reader of the recording"
                                        : "still finishing the recording")
                        + "; interrupt again to quit at once");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
