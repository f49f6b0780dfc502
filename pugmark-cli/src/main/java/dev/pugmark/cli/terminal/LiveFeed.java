package dev.pugmark.cli.terminal;

import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.profile.RollingProfile;
import dev.pugmark.analysis.report.ReportOptions;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.linux.record.RecordOptions;
import dev.pugmark.linux.record.Recorder;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.trace.coresight.Snapshot;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Records into a pipe on one thread, and reads that on another. */
public final class LiveFeed implements Feed, AutoCloseable {
    private static final long FIRST_LOOK_NANOS = 300_000_000;
    private static final long CLOSING_MILLIS = 3000;

    private final RollingProfile rolling;
    private final ReportOptions report;
    private final long intervalNanos;
    private final String name;
    private final Findings ofRecorder;
    private final Recorder recorder;
    private final Thread recording;
    private final Thread reading;
    private final CompletableFuture<Boolean> started = new CompletableFuture<>();
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
    private volatile boolean isStopped;
    private volatile int status;
    private long dueNanos = System.nanoTime() + FIRST_LOOK_NANOS;
    private boolean gaveLast;

    /** Starts at once. {@code name} says what is watched, and {@code findings} takes the recorder's. */
    public LiveFeed(
            RecordOptions options,
            RollingProfile rolling,
            ReportOptions report,
            long intervalNanos,
            String name,
            Findings findings) {
        this.rolling = rolling;
        this.report = report;
        this.intervalNanos = intervalNanos;
        this.name = name;
        ofRecorder = findings;
        Pipe pipe;
        try {
            pipe = Pipe.open();
        } catch (IOException e) {
            throw Failures.of("cannot make a pipe", e);
        }
        options.stream = pipe.sink();
        Recorder made = new Recorder(options, into(findings));
        recorder = made;
        recording = start(pipe.sink(), () -> status = made.run().status());
        reading = start(pipe.source(), () -> {
            OpenRecording data = rolling.open(Input.ofUrgent(Channels.newInputStream(pipe.source()), "the recording"));
            started.complete(true);
            rolling.follow(data);
        });
    }

    /** The first failure is noted before the pipe closes, so it is the cause and not what the other thread makes of it. */
    private Thread start(Closeable end, Runnable work) {
        return Thread.ofPlatform().daemon().name("pugmark-top").start(() -> {
            try (end) {
                try {
                    work.run();
                } catch (RuntimeException | Error e) {
                    failure.compareAndSet(null, e);
                    started.complete(false);
                }
            } catch (IOException e) {
                failure.compareAndSet(null, Failures.of("cannot close a pipe", e));
            }
        });
    }

    /** Throws what kept the recording from starting. */
    public void awaitStart() {
        started.join();
        Failures.rethrow(failure.get());
    }

    @Override
    public @Nullable Snapshot poll() {
        boolean ended = hasEnded();
        Failures.rethrow(failure.get());
        if (gaveLast || (!ended && System.nanoTime() - dueNanos < 0)) {
            return null;
        }
        gaveLast = ended;
        Profile profile = rolling.snapshot();
        Snapshot snapshot = profile == null ? null : Snapshot.of(profile, report, true);
        dueNanos = System.nanoTime() + (profile == null ? FIRST_LOOK_NANOS : intervalNanos);
        return snapshot;
    }

    public boolean hasEnded() {
        return !reading.isAlive();
    }

    /** That of the command, if it ended by itself. */
    public int status() {
        return status;
    }

    /** Any thread may call it. */
    public void stop() {
        isStopped = true;
        recorder.stop();
    }

    @Override
    public String name() {
        return name + (hasEnded() ? " (ended)" : "");
    }

    /** Takes what the recorder says. */
    public static Consumer<String> into(Findings findings) {
        return text -> findings.add(FindingKind.RECORDER.about("the recorder", text));
    }

    @Override
    public List<Finding> findings() {
        return Stream.concat(ofRecorder.list().stream(), rolling.findings().stream())
                .toList();
    }

    @Override
    public boolean isLive() {
        return !hasEnded();
    }

    @Override
    public boolean isOver() {
        return isStopped;
    }

    @Override
    public void clear() {
        if (isLive()) {
            rolling.clear();
            dueNanos = System.nanoTime();
        }
    }

    /** A command that ignores SIGTERM is left running. */
    @Override
    public void close() {
        stop();
        try {
            recording.join(CLOSING_MILLIS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
