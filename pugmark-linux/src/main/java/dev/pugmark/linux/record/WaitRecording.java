package dev.pugmark.linux.record;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.linux.event.EventCatalog;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.event.EventParser;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.event.Tracefs;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.linux.host.Permissions;
import dev.pugmark.linux.open.OpenEvent;
import dev.pugmark.linux.open.Session;
import dev.pugmark.linux.process.Workload;
import dev.pugmark.linux.wait.WaitWatcher;
import dev.pugmark.linux.write.Encoder;
import dev.pugmark.linux.write.RecordSink;
import dev.pugmark.recording.perfdata.WaitNotes;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.RecordType;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** The recorder's part in waits: it has blocked threads looked at, and keeps wake-ups from slowing the program. */
final class WaitRecording implements RecorderExtension {
    private static final String WAKE_UPS = "sched:sched_waking";

    /** Marks the event that the user did not ask for. */
    private static final String ADDED = "for-waits";

    /** A wake-up with its stack costs the waker some microseconds. Above this rate they are paused. */
    private static final long MOST_WAITS_A_SECOND = 10_000;

    /** How often the rate is judged, and the file is told how long the recording has lasted. */
    private static final long BEAT_NANOS = 100_000_000;

    private final Clock clock;
    private final Session session;
    private final Consumer<String> remarks;
    private final WaitWatcher watcher;
    private final int wakeUpEvent;
    private final int trailingIds;
    private final boolean isOfCommand;
    private boolean hasBegun;
    private long lastBeat;
    private long waitsSinceBeat;
    private boolean wakeUpsArePaused;
    private long pausedNanos;

    /** Made before the command starts. */
    WaitRecording(RecordOptions options, Session session, Consumer<String> remarks) {
        this.session = session;
        this.remarks = remarks;
        clock = requireNonNull(options.clock);
        isOfCommand = options.scope.isCommand();
        List<EventSpec> events =
                session.events().list().stream().map(OpenEvent::spec).toList();
        wakeUpEvent = IntStream.range(0, events.size())
                .filter(index -> isAdded(events.get(index)))
                .findFirst()
                .orElse(-1);
        EventAttr switching = events.stream()
                .map(EventSpec::attr)
                .filter(attr -> attr.is(AttrField.CONTEXT_SWITCH))
                .findFirst()
                .orElseThrow();
        trailingIds = Long.BYTES - switching.timeOffset(RecordType.SWITCH, 0);
        boolean seesKernel = events.stream().anyMatch(event -> !event.attr().is(AttrField.EXCLUDE_KERNEL));
        watcher = new WaitWatcher(
                clock::now,
                seesKernel && Permissions.current().isAdministrator(),
                options.isByTimer ? 2_000_000_000 / options.frequency : 0);
        lastBeat = clock.now();
    }

    /** Sets what waits need, or says why they cannot be had. */
    static void prepare(RecordOptions options) {
        if (options.overwrite || options.events.stream().anyMatch(group -> TraceSource.of(group.leader()) != null)) {
            throw new PugmarkException(
                    "--off-cpu cannot be used with --overwrite or a hardware trace; use --switch-events");
        }
        options.switchEvents = true;
        // The kernel's own clock for records cannot be read, and looks need a time.
        options.clock = Objects.requireNonNullElse(options.clock, Clock.MONOTONIC);
    }

    /** The event that says who woke whom; none if it is not allowed, or is recorded anyway. */
    static List<EventGroup> wakeUps(RecordOptions options) {
        Permissions permissions = Permissions.current();
        Tracefs tracefs = options.sysfs.tracefs();
        if (!(permissions.privileged() || permissions.paranoid() == -1)
                || options.isByTimer
                || tracefs.whyUnusable() != null
                || tracefs.names("sched", "sched_waking").isEmpty()
                // The tracepoint names the woken thread by the number that it has outside a container.
                || !KernelFiles.isInFirstPidNamespace(Path.of("/"))
                || options.branchFilter != 0
                || options.events.stream()
                        .flatMap(group -> group.members().stream())
                        .anyMatch(event -> event.name().startsWith(WAKE_UPS))) {
            return List.of();
        }
        EventSpec event = new EventParser(new EventCatalog(options.sysfs, null))
                .parse(WAKE_UPS)
                .getFirst()
                .leader();
        return List.of(new EventGroup(event.with(AttrField.SAMPLE_PERIOD, 1)
                .withSetting("call-graph", "auto")
                .withSetting("stack-size", "8192")
                .withSetting(ADDED, "yes")));
    }

    @Override
    public void beginning(RecordSink file) {
        // Switches count from when the events were enabled, and a later file's go on where the last one ended.
        long begin = hasBegun ? lastBeat : clock.now() - (isOfCommand ? 0 : System.nanoTime() - session.startNanos());
        hasBegun = true;
        // Only now: a look from before the beginning does not count, and would be a long wait's only one.
        watcher.lookAgain();
        // A command begins with its first record.
        file.records(
                note(WaitNotes.BEGIN).u64(begin).u64(wakeUpEvent).endRecord(0).toBuffer());
    }

    @Override
    public void started(List<Integer> pids, Consumer<String> unused) {
        Workload command = session.workload();
        if (command != null && pids.contains(command.pid())) {
            watcher.mayWait(command.pid(), command.pid());
        }
    }

    @Override
    public void saw(ByteBuffer records, int at) {
        switch (records.getInt(at)) {
            case RecordType.SWITCH, RecordType.SWITCH_CPU_WIDE -> {
                if ((records.getChar(at + 4) & (Misc.SWITCH_OUT | Misc.SWITCH_OUT_PREEMPT)) == Misc.SWITCH_OUT) {
                    int ids = at + records.getChar(at + 6) - trailingIds;
                    watcher.mayWait(records.getInt(ids), records.getInt(ids + 4));
                    waitsSinceBeat++;
                }
            }
            case RecordType.FORK -> watcher.mayWait(records.getInt(at + 8), records.getInt(at + 16));
            case RecordType.EXIT -> watcher.exited(records.getInt(at + 16));
            case RecordType.LOST -> watcher.lookAgain();
            default -> {}
        }
    }

    @Override
    public boolean beforeDrain(RecordClock unused) {
        return true; // A thread is looked at only once its switch has been heard of.
    }

    @Override
    public ByteBuffer afterDrain(boolean isLast) {
        long now = clock.now();
        if (!isLast && now - lastBeat < BEAT_NANOS) {
            return watcher.takeLooks(new byte[0]);
        }
        paceWakeUps(now - lastBeat);
        lastBeat = now;
        return watcher.takeLooks(note(WaitNotes.END).u64(now).endRecord(0).toArray());
    }

    @Override
    public void close() {
        watcher.close();
        if (!watcher.unreadable().isEmpty()) {
            remarks.accept(
                    "the waits of " + Numbers.count(watcher.unreadable().size(), "process")
                            + " have no stacks, as this user"
                            + " may not read their memory; run as root, or for your own: sudo sysctl kernel.yama.ptrace_scope=0");
        }
        if (pausedNanos > 0) {
            remarks.accept("wake-ups were left out for " + Numbers.duration(pausedNanos) + ", while there were over "
                    + MOST_WAITS_A_SECOND + " a second; to have them all, add -e " + WAKE_UPS + " to record --off-cpu");
        }
    }

    private void paceWakeUps(long elapsed) {
        long rate = waitsSinceBeat * 1_000_000_000 / Math.max(BEAT_NANOS, elapsed);
        waitsSinceBeat = 0;
        pausedNanos += wakeUpsArePaused ? elapsed : 0;
        if (wakeUpEvent >= 0 && rate > MOST_WAITS_A_SECOND) {
            wakeUpsArePaused = true;
            session.events().disable(WaitRecording::isAdded);
        } else if (wakeUpsArePaused && rate < MOST_WAITS_A_SECOND / 2) {
            wakeUpsArePaused = false;
            session.events().enable(event -> isAdded(event) && session.isRunning(event));
        }
    }

    private static boolean isAdded(EventSpec event) {
        return !event.setting(ADDED).isEmpty();
    }

    static Encoder note(long type) {
        return new Encoder().beginRecord(RecordType.EVENT_UPDATE, 0).u64(type).u64(0);
    }
}
