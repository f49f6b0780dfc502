package dev.pugmark.linux.record;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.keep.CacheFolder;
import dev.pugmark.linux.keep.Keeper;
import dev.pugmark.linux.keep.Vdso;
import dev.pugmark.linux.open.OpenEvent;
import dev.pugmark.linux.open.Opener;
import dev.pugmark.linux.open.Scope;
import dev.pugmark.linux.open.Session;
import dev.pugmark.linux.process.Exit;
import dev.pugmark.linux.process.Launch;
import dev.pugmark.linux.process.Signal;
import dev.pugmark.linux.process.SignalCatcher;
import dev.pugmark.linux.process.Workload;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.write.RecordSink;
import dev.pugmark.perfdata.Feature;
import dev.pugmark.records.AttrField;
import dev.pugmark.records.EventAttr;
import dev.pugmark.records.SampleType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Records a command, running processes or whole CPUs. An instance makes one recording. */
public final class Recorder {
    /** How often the rings are emptied at least: it bounds what a killed recorder loses, and how soon binaries are kept. */
    private static final int TICK_MILLIS = 20;

    /** How long a command gets to end by itself after a signal, before it is told to. */
    private static final long GRACE_NANOS = 1_000_000_000;

    /**
     * What came of a recording.
     *
     * @param status the command's exit status as a shell reports it; 0 if there was none, or if we ended it
     * @param lost the records that the kernel dropped because a ring was full
     */
    public record Result(int status, long samples, long lost, long bytes) {}

    private final RecordOptions options;
    private final Consumer<String> remarks;
    private final Kernel kernel;
    private volatile @Nullable Buffers buffers;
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
    }

    /**
     * Records until the command or the processes end, or {@link #stop} is called.
     *
     * @throws CommandNotRunException if the command cannot be started; no file is touched then
     */
    @SuppressWarnings("try")
    public Result run() {
        Scope scope = options.scope;
        if (options.perThread && scope.isCpuWide()) {
            throw new PugmarkException("--per-thread cannot be used with -a or -C");
        }
        Session.Settings settings = new Session.Settings(
                new Scope(scope.processes(), scope.threads(), scope.cpus(), scope.inherit() && !options.perThread),
                options.command.isEmpty()
                        ? null
                        : new Launch(options.command, options.environment, options.stream != null),
                !options.perThread,
                options.delayMillis,
                false);
        List<EventGroup> groups = new SamplingPlan(options, remarks).groups();
        CacheFolder cache = !options.keepBinaries ? null : options.cache != null ? options.cache : CacheFolder.usual();
        try (Session session = new Session(new Opener(kernel, remarks), groups, settings);
                Destination destination = new Destination(options);
                SignalCatcher _ = new SignalCatcher(caughtSignals(), this::onSignal)) {
            command = session.workload();
            try {
                session.start(
                        () -> buffers = new Buffers(kernel, session.events().list(), options));
                return record(session, requireNonNull(buffers), destination, cache);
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

    private Result record(Session session, Buffers rings, Destination destination, @Nullable CacheFolder cache) {
        Workload workload = session.workload();
        List<Integer> running = new ArrayList<>(options.scope.processes());
        running.addAll(options.scope.threads());
        Prologue prologue = new Prologue(options, session.events().list(), remarks);
        Vdso vdso = Vdso.ofThisProcess();
        RecordSink sink = destination.sink();
        Keeper keeper = new Keeper(cache, prologue.kernel(), vdso);
        RecordScanner scanner = new RecordScanner(keeper, vdso);
        try (keeper) {
            prologue.write(sink, scanner, running, workload == null ? -1 : workload.pid());
            destination.publish();
            for (RecorderExtension extension : options.extensions) {
                extension.started(
                        workload != null && options.scope.isCommand() ? List.of(workload.pid()) : running, remarks);
            }
            if (workload != null) {
                workload.whenEnded(this::stop);
            }
            while (!isOver(rings)) {
                if (rings.drain(scanner, sink, false)) {
                    sink.endRound();
                }
                rings.poller().await((int) session.enableIfDue(TICK_MILLIS));
            }
            session.events().disable();
            rings.drain(scanner, sink, true);
            addUnreportedLosses(session.events().list(), prologue, scanner, sink);
            sink.endRound();
        }
        Map<Integer, byte[]> sections = new TreeMap<>();
        sections.put(Feature.BUILD_ID, SyntheticRecords.buildIdSection(keeper.buildIds(), prologue.kernel()));
        for (RecorderExtension extension : options.extensions) {
            extension.finishing(sections, options.stream == null ? options.output : null, remarks);
        }
        sink.finish(sections);
        keeper.remarks().forEach(remarks);
        remarkOnQuality(scanner);
        return new Result(
                workload == null ? 0 : status(workload), scanner.samples(), scanner.lost(), destination.size());
    }

    private boolean isOver(Buffers rings) {
        return stopping
                || (signalled && (command == null || System.nanoTime() - signalNanos > GRACE_NANOS))
                || (options.scope.isAttached() && rings.poller().allEnded());
    }

    /** The kernel reports a loss only with the next record that fits, so the last losses are asked for. */
    private static void addUnreportedLosses(
            List<OpenEvent> events, Prologue prologue, RecordScanner scanner, RecordSink sink) {
        long total = 0;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment values = arena.allocate(24, 8);
            for (OpenEvent event : events) {
                EventAttr attr = event.spec().attr();
                if (attr.get(AttrField.READ_FORMAT) == (SampleType.READ_ID | SampleType.READ_LOST)
                        && !attr.is(AttrField.WRITE_BACKWARD)) {
                    for (OpenEvent.Instance instance : event.instances()) {
                        total += instance.descriptor().read(values.address(), 24) == 24 ? values.get(JAVA_LONG, 16) : 0;
                    }
                }
            }
        }
        if (total > scanner.lost()) {
            SyntheticRecords records = prologue.newRecords();
            records.lost(events.getFirst().instances().getFirst().descriptor().id(), total - scanner.lost());
            ByteBuffer buffer = records.toBuffer();
            scanner.scan(buffer);
            sink.records(buffer);
        }
    }

    private void remarkOnQuality(RecordScanner scanner) {
        if (scanner.lost() > 0) {
            remarks.accept(scanner.lost() + " records were lost because a ring was full; use larger rings (-m) or"
                    + " fewer samples (-F, -c)");
        }
        if (scanner.throttles() > 0) {
            remarks.accept("the kernel paused sampling " + scanner.throttles() + " times because the rate was too"
                    + " high; use fewer samples (-F, -c)");
        }
    }

    private int status(Workload workload) {
        if (workload.exit().isDone()) {
            return workload.awaitExit().status();
        }
        workload.send(Signal.TERM);
        Exit exit = workload.awaitExit();
        return exit.signal() == Signal.TERM.number() && !signalled ? 0 : exit.status();
    }

    private List<Signal> caughtSignals() {
        return options.catchSignals ? List.of(Signal.INT, Signal.TERM, Signal.HUP) : List.of();
    }

    private void onSignal(Signal signal) {
        Workload workload = command;
        if (workload != null) {
            workload.forward(signal);
        }
        if (!signalled) {
            signalNanos = System.nanoTime();
            signalled = true;
        }
        wake();
    }

    private void wake() {
        Buffers open = buffers;
        if (open != null) {
            open.poller().wake();
        }
    }
}
