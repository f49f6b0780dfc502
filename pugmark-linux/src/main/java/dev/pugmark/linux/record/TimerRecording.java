package dev.pugmark.linux.record;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.linux.event.EventCatalog;
import dev.pugmark.linux.event.EventParser;
import dev.pugmark.linux.open.OpenEvent;
import dev.pugmark.linux.open.Session;
import dev.pugmark.linux.open.StandInEvents;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.timer.Timer;
import dev.pugmark.linux.timer.TimerEvents;
import dev.pugmark.linux.timer.TimerRecords;
import dev.pugmark.linux.write.RecordSink;
import dev.pugmark.recording.perfdata.WaitNotes;
import dev.pugmark.recording.records.AttrField;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The recorder's part in sampling by timer, where the kernel refuses perf events. docs/timer.md has the method. */
final class TimerRecording implements RecorderExtension {
    private static final long USUAL_FREQUENCY = 250;
    private static final long HIGHEST_FREQUENCY = 1000;

    private final Timer timer;
    private final TimerRecords records;
    private final Consumer<String> remarks;
    private final Session session;
    private final boolean isOfCommand;
    private final long interval;

    /** Made before the command starts. */
    TimerRecording(TimerEvents events, RecordOptions options, Session session, Consumer<String> remarks) {
        this.remarks = remarks;
        this.session = session;
        isOfCommand = options.scope.isCommand();
        interval = 1_000_000_000 / options.frequency;
        records = new TimerRecords(
                sourceWith(AttrField.FREQ), sourceWith(AttrField.MMAP), requireNonNull(options.clock)::now);
        timer = new Timer(
                events, records, options.scope.currentThreads(), options.scope.inherit() && !options.perThread);
    }

    /**
     * Sets the options for the timer if it must and can stand in, and says so.
     *
     * @return null if perf events are to be used, or to fail with their own message
     */
    static @Nullable TimerEvents standIn(Kernel kernel, RecordOptions options, Consumer<String> remarks) {
        String refusal = suits(options) ? StandInEvents.whyNeeded(kernel) : null;
        if (refusal == null) {
            return null;
        }
        options.scope.requireAlive();
        String obstacle = TimerEvents.obstacle(LiveUnwinding.attached(options));
        if (obstacle != null) {
            throw new PugmarkException("cannot sample: " + refusal + ". A timer cannot stand in: " + obstacle);
        }
        options.isByTimer = true;
        options.frequency = options.frequency == 0 ? USUAL_FREQUENCY : Math.min(options.frequency, HIGHEST_FREQUENCY);
        options.events = new EventParser(new EventCatalog(options.sysfs, null)).parse("cpu-clock:u");
        options.clock = Objects.requireNonNullElse(options.clock, Clock.MONOTONIC);
        remarks.accept("sampling by timer at " + options.frequency
                + " Hz, without kernel frames, hardware events or the shortest-lived processes: " + refusal);
        return new TimerEvents();
    }

    /** Whether the user has asked for nothing that only perf events have. */
    private static boolean suits(RecordOptions options) {
        return options.mayUseTimer
                && !options.scope.isCpuWide()
                && options.period == 0
                && options.branchFilter == 0
                && options.callGraph.mode() != CallGraph.Mode.LBR
                && !options.overwrite
                && !options.keepsKernelCode
                && TimerEvents.has(options.sampleFields);
    }

    @Override
    public void beginning(RecordSink file) {
        file.records(
                WaitRecording.note(WaitNotes.TIMER).u64(interval).endRecord(0).toBuffer());
    }

    /** As soon as the command runs. The records wait until the file has been begun. */
    void start() {
        timer.start(isOfCommand ? requireNonNull(session.workload()).pid() : 0);
    }

    @Override
    public void ending() {
        timer.close();
    }

    @Override
    public ByteBuffer afterDrain(boolean isLast) {
        timer.check();
        return records.take();
    }

    @Override
    public void close() {
        timer.close();
        timer.leftAlone().values().stream()
                .collect(Collectors.groupingBy(reason -> reason, TreeMap::new, Collectors.counting()))
                .forEach((reason, count) ->
                        remarks.accept("the timer left " + Numbers.count(count, "process") + " alone: " + reason));
    }

    private TimerRecords.Source sourceWith(AttrField flag) {
        OpenEvent event = session.events().list().stream()
                .filter(open -> open.spec().attr().is(flag))
                .findFirst()
                .orElseThrow();
        return new TimerRecords.Source(
                event.spec().attr(), event.instances().getFirst().descriptor().id());
    }
}
