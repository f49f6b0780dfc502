package dev.pugmark.linux.record;

import dev.pugmark.base.bytes.CacheFolder;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.keep.Keeper;
import dev.pugmark.linux.keep.Vdso;
import dev.pugmark.linux.open.OpenEvent;
import dev.pugmark.linux.open.OpenEvents;
import dev.pugmark.linux.open.Session;
import dev.pugmark.linux.process.Exit;
import dev.pugmark.linux.process.Workload;
import dev.pugmark.linux.write.Encoder;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A recording under way: moves records from the rings to one destination after another. */
final class Capture implements AutoCloseable {
    static final int URGENT_TICK_MILLIS = 8;
    private static final int BUSY_TICK_MILLIS = 20;
    private static final int QUIET_TICK_MILLIS = 100;
    private static final long QUIET_AFTER_NANOS = 200_000_000;
    private static final long LONGEST_ROUND_NANOS = 1_000_000_000;

    private final RecordOptions options;
    private final Consumer<String> remarks;
    private final OpenEvents events;
    private final Predicate<EventSpec> isRunning;
    private final Buffers buffers;
    private final Prologue prologue;
    private final Keeper keeper;
    private final RecordScanner scanner;
    private final int commandPid;
    private Destination destination;
    private long earlierBytes;
    private boolean isRoundDue;
    private long lastRoundNanos = System.nanoTime();
    private boolean isWatching;

    Capture(
            RecordOptions options,
            Consumer<String> remarks,
            Session session,
            Buffers buffers,
            Prologue prologue,
            Destination destination,
            @Nullable CacheFolder cache) {
        this.options = options;
        this.remarks = remarks;
        this.buffers = buffers;
        this.destination = destination;
        events = session.events();
        isRunning = session::isRunning;
        Workload workload = session.workload();
        commandPid = workload == null ? -1 : workload.pid();
        this.prologue = prologue;
        Vdso vdso = prologue.vdso();
        keeper = new Keeper(cache, prologue.kernel(), vdso);
        EventSpec first = events.list().getFirst().spec();
        EventAttr tracking = first.attr();
        for (OpenEvent event : events.list()) {
            tracking = event.spec().attr().is(AttrField.MMAP) ? event.spec().attr() : tracking;
        }
        scanner = new RecordScanner(
                keeper,
                prologue.clock,
                vdso,
                tracking,
                options.extensions,
                options.scope.isCpuWide() && TraceSource.of(first) == null);
    }

    /** {@code running} names the processes that are older than the file. */
    void begin(Collection<Integer> running) {
        keeper.beginFile();
        prologue.write(destination.sink(), scanner, running, commandPid);
        buffers.describeTrace(destination.sink());
        options.extensions.forEach(extension -> extension.beginning(destination.sink()));
        destination.endPrologue();
        destination.publish();
    }

    /** Empties the rings once, and moves on to a new file if it is time to. */
    void advance(boolean switchNow) {
        destination.sink().beginDrain();
        isWatching = false;
        for (RecorderExtension extension : options.extensions) {
            isWatching |= extension.beforeDrain(scanner.clock());
        }
        // A snapshot's samples are older than what was written before it, so there are no rounds to promise.
        isRoundDue |= buffers.drain(scanner, destination.sink(), false) && !options.overwrite;
        isRoundDue |= writeExtensions(false) && !options.overwrite;
        // A reader acts on a mapping once a later round ends, and must by then know which file it is.
        boolean mayEndRound = keeper.isDone() || System.nanoTime() - lastRoundNanos > LONGEST_ROUND_NANOS;
        writeNotes();
        if (mayEndRound) {
            lastRoundNanos = System.nanoTime();
            if (isRoundDue) {
                isRoundDue = false;
                destination.sink().endRound();
            }
        }
        destination.sink().endDrain(destination.sink().isUrgent() || areProgramsStarting());
        buffers.resumeTrace(isRunning);
        if (switchNow || destination.isFull()) {
            buffers.drain(scanner, destination.sink(), true);
            writeExtensions(true);
            finishFile();
            destination.close();
            destination = new Destination(options);
            begin(List.copyOf(scanner.processes()));
        }
    }

    /**
     * The longest wait until the rings are emptied again, and so the most that a killed recorder loses. It is short
     * while programs are being started, so that their binaries are opened before they can be deleted, and
     * shorter still while a runtime is read, whose memory changes.
     */
    int tickMillis() {
        if (destination.sink().isUrgent()) {
            return URGENT_TICK_MILLIS;
        }
        return isWatching || areProgramsStarting() ? BUSY_TICK_MILLIS : QUIET_TICK_MILLIS;
    }

    private boolean areProgramsStarting() {
        return System.nanoTime() - scanner.lastMappingNanos() < QUIET_AFTER_NANOS;
    }

    void snapshotTrace() {
        buffers.snapshotTrace(destination.sink(), isRunning);
    }

    void end() {
        events.disable();
        options.extensions.forEach(RecorderExtension::ending);
        buffers.snapshotTrace(destination.sink(), _ -> false);
        buffers.drain(scanner, destination.sink(), true);
        writeExtensions(true);
        addUnreportedLosses();
        keeper.close();
        finishFile();
        keeper.remarks().forEach(remarks);
        scanner.remarks().forEach(remarks);
    }

    Recorder.Result result(int status, @Nullable Exit exit) {
        return new Recorder.Result(status, scanner.samples(), scanner.lost(), earlierBytes, buffers.traceBytes(), exit);
    }

    @Override
    public void close() {
        keeper.close();
        options.extensions.forEach(RecorderExtension::close);
        destination.close();
    }

    private boolean writeExtensions(boolean isLast) {
        boolean any = false;
        for (RecorderExtension extension : options.extensions) {
            ByteBuffer records = extension.afterDrain(isLast);
            if (records != null && records.hasRemaining()) {
                any = true;
                scanner.scan(records);
                destination.sink().records(records);
            }
        }
        return any;
    }

    private void writeNotes() {
        Encoder notes = keeper.takeNotes();
        if (notes.size() > 0) {
            destination.sink().records(notes.toBuffer());
        }
    }

    private void finishFile() {
        while (!keeper.isDone()) {
            LockSupport.parkNanos(1_000_000);
        }
        writeNotes();
        destination.sink().endRound();
        Map<Integer, byte[]> sections = new TreeMap<>();
        sections.put(Feature.BUILD_ID, SyntheticRecords.buildIdSection(keeper.buildIds(), prologue.kernel()));

        destination.finish(sections, remarks);
        earlierBytes += destination.size();
    }

    /** The kernel reports a loss only with the next record that fits, so the last losses are asked for. */
    private void addUnreportedLosses() {
        long total = events.lostRecords();
        if (total > scanner.lost()) {
            SyntheticRecords records = prologue.newRecords();
            records.lost(
                    events.ringSharings().getFirst().descriptors().getFirst().id(), total - scanner.lost());
            ByteBuffer buffer = records.toBuffer();
            scanner.scan(buffer);
            destination.sink().records(buffer);
        }
    }
}
