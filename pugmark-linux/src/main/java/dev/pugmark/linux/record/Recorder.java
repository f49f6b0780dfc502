package dev.pugmark.linux.record;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.CacheFolder;
import dev.pugmark.base.bytes.Compression;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.open.ControlChannel;
import dev.pugmark.linux.open.Opener;
import dev.pugmark.linux.open.Scope;
import dev.pugmark.linux.open.Session;
import dev.pugmark.linux.process.Exit;
import dev.pugmark.linux.process.Launch;
import dev.pugmark.linux.process.Signal;
import dev.pugmark.linux.process.SignalCatcher;
import dev.pugmark.linux.process.Workload;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.timer.TimerEvents;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Records a command, running processes or whole CPUs. An instance makes one recording. */
public final class Recorder {
    /** How long a command gets to end by itself after a signal, before it is told to. */
    private static final long GRACE_NANOS = 1_000_000_000;

    /**
     * What came of a recording.
     *
     * @param status the command's exit status as a shell reports it; 0 if there was none, or if we ended it
     * @param lost the records that the kernel dropped because a ring was full
     * @param exit how the command ended; null if there was none
     */
    public record Result(
            int status,
            long samples,
            long lost,
            long bytes,
            long traceBytes,
            @Nullable Exit exit) {}

    private final RecordOptions options;
    private final Consumer<String> remarks;
    private final Kernel kernel;
    private final Ending ending;
    private final AtomicBoolean switchAsked = new AtomicBoolean();
    private final AtomicBoolean snapshotAsked = new AtomicBoolean();
    private volatile @Nullable Buffers buffers;
    private volatile @Nullable Prologue prologue;
    private volatile @Nullable TimerRecording timed;
    private volatile @Nullable Workload command;
    private volatile boolean stopping;
    private volatile boolean signalled;
    private volatile long signalNanos;

    /** {@code remarks} gets each thing that the user should know, such as a fall-back, as one line. */
    public Recorder(RecordOptions options, Consumer<String> remarks) {
        this(options, remarks, Kernel.real());
    }

    public Recorder(RecordOptions options, Consumer<String> remarks, Kernel kernel) {
        this.options = options;
        this.remarks = remarks;
        this.kernel = kernel;
        ending = new Ending(remarks, options.stream != null);
    }

    /**
     * Records until the command or the processes end, or {@link #stop} is called.
     *
     * @throws CommandNotRunException if the command cannot be started; no file is touched then
     */
    public Result run() {
        Scope scope = options.scope;
        if (options.perThread && scope.isCpuWide()) {
            throw new PugmarkException("--per-thread cannot be used with -a or -C");
        }
        TimerEvents timer = TimerRecording.standIn(kernel, options, remarks);
        Kernel source = timer != null ? timer : kernel;
        Session.Settings settings = new Session.Settings(
                new Scope(scope.processes(), scope.threads(), scope.cpus(), scope.inherit() && !options.perThread),
                options.command.isEmpty()
                        ? null
                        : new Launch(
                                options.command, options.environment, options.stream != null, options.silencesCommand),
                !options.perThread,
                options.delayMillis,
                false,
                options.sysfs.topology());
        if (options.offCpu) {
            WaitRecording.prepare(options);
        }
        List<EventGroup> groups = new SamplingPlan(options, remarks).groups();
        if (KernelCopy.isWanted(groups)) {
            Compression.loadZstd(); // Not at the end, where a failure would cost the recording.
            options.extensions.add(new KernelCopy());
        }
        CacheFolder cache = !options.keepBinaries ? null : options.cache != null ? options.cache : CacheFolder.usual();
        try (ending;
                ControlChannel control = new ControlChannel(options.control, this::wake);
                Session session = new Session(new Opener(source, remarks), groups, settings);
                Destination destination = new Destination(options);
                SignalCatcher signals = new SignalCatcher(caughtSignals(), this::onSignal)) {
            command = session.workload();
            try {
                session.start(() -> {
                    buffers = new Buffers(source, session.events(), options);
                    // Made before the command starts, so that this work does not compete with it.
                    Prologue made = new Prologue(options, session.events().list(), remarks);
                    prologue = made;
                    if (kernel.equals(Kernel.real())) {
                        made.readClock();
                    }
                    if (timer != null) {
                        timed = new TimerRecording(timer, options, session, remarks);
                        options.extensions.addFirst(timed);
                    }
                    if (options.offCpu) {
                        options.extensions.add(new WaitRecording(options, session, remarks));
                    }
                });
                Result result = record(session, control, requireNonNull(buffers), destination, cache);
                signals.awaitSharedInterrupt(result.status());
                return result;
            } finally {
                Buffers open = buffers;
                if (open != null) {
                    open.close();
                }
            }
        }
    }

    /** Ends the recording in good order. Any thread may call it. */
    public void stop() {
        stopping = true;
        wake();
    }

    /** Whether a signal asked us to end. */
    public boolean wasSignalled() {
        return signalled;
    }

    /** In snapshot mode, has the newest trace written. Any thread may call it. */
    public void snapshot() {
        snapshotAsked.set(true);
        wake();
    }

    private Result record(
            Session session,
            ControlChannel control,
            Buffers rings,
            Destination destination,
            @Nullable CacheFolder cache) {
        Workload workload = session.workload();
        List<Integer> running = LiveUnwinding.attached(options);
        try (Capture capture =
                new Capture(options, remarks, session, rings, requireNonNull(prologue), destination, cache)) {
            if (timed != null) {
                timed.start();
            }
            capture.begin(running);
            for (RecorderExtension extension : options.extensions) {
                extension.started(
                        workload != null && options.scope.isCommand() ? List.of(workload.pid()) : running, remarks);
            }
            if (workload != null) {
                workload.whenEnded(this::stop);
            }
            while (!isOver(rings)) {
                session.obey(control, capture::snapshotTrace);
                if (session.isStopAsked()) {
                    break;
                }
                if (snapshotAsked.getAndSet(false) && !session.isDelayed()) {
                    capture.snapshotTrace();
                }
                capture.advance(switchAsked.getAndSet(false));
                rings.poller().await((int) session.enableIfDue(capture.tickMillis()));
            }
            capture.end();
            ending.recordingIsWritten();
            return workload == null ? capture.result(0, null) : capture.result(status(workload), workload.awaitExit());
        } catch (RuntimeException failure) {
            if (workload != null && !workload.exit().isDone()) {
                remarks.accept("the recording cannot go on, so " + options.command.getFirst() + " gets SIGTERM");
            }
            throw failure;
        }
    }

    private boolean isOver(Buffers rings) {
        return stopping
                || (signalled && (command == null || System.nanoTime() - signalNanos > GRACE_NANOS))
                || (options.scope.isAttached() && rings.poller().allEnded());
    }

    private int status(Workload workload) {
        if (workload.exit().isDone()) {
            return workload.awaitExit().status();
        }
        workload.terminate();
        Exit exit = workload.awaitExit();
        return exit.signal() == Signal.TERM.number() && !signalled ? 0 : exit.status();
    }

    private List<Signal> caughtSignals() {
        List<Signal> signals = new ArrayList<>(List.of(Signal.INT, Signal.TERM, Signal.HUP));
        if (options.switchOutput != null || options.snapshot) {
            signals.add(Signal.USR2);
        }
        return options.catchSignals ? signals : List.of();
    }

    private void onSignal(Signal signal) {
        if (signal == Signal.USR2) {
            snapshotAsked.set(options.snapshot);
            switchAsked.set(options.switchOutput != null);
            wake();
            return;
        }
        Workload workload = command;
        if (workload != null) {
            workload.forward(signal);
        }
        if (!signalled) {
            signalNanos = System.nanoTime();
            signalled = true;
        }
        ending.signalled(signal, workload);
        wake();
    }

    private void wake() {
        Buffers open = buffers;
        if (open != null) {
            open.poller().wake();
        }
    }
}
