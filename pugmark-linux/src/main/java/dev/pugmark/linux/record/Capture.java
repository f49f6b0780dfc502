package dev.pugmark.linux.record;

import dev.pugmark.bytes.CacheFolder;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.keep.Keeper;
import dev.pugmark.linux.keep.Vdso;
import dev.pugmark.linux.open.OpenEvents;
import dev.pugmark.linux.open.Session;
import dev.pugmark.linux.process.Workload;
import dev.pugmark.perfdata.Feature;
import dev.pugmark.records.SampleType;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A recording under way: moves records from the rings to one destination after another. */
final class Capture implements AutoCloseable {
    private static final int BUSY_TICK_MILLIS = 20;
    private static final int QUIET_TICK_MILLIS = 100;
    private static final long QUIET_AFTER_NANOS = 200_000_000;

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
        // Every sample starts with the header, the identifier if there is one, and the address.
        int pidOffset = first.attr().samples(SampleType.IDENTIFIER) ? 24 : 16;
        scanner =
                new RecordScanner(keeper, vdso, pidOffset, options.scope.isCpuWide() && TraceSource.of(first) == null);
    }

    /** {@code running} names the processes that are older than the file. */
    void begin(Collection<Integer> running) {
        prologue.write(destination.sink(), scanner, running, commandPid);
        buffers.describeTrace(destination.sink());
        destination.endPrologue();
        destination.publish();
    }

    /** Empties the rings once, and moves on to a new file if it is time to. */
    void advance(boolean switchNow) {
        // A snapshot's samples are older than what was written before it, so there are no rounds to promise.
        if (buffers.drain(scanner, destination.sink(), false) && !options.overwrite) {
            destination.sink().endRound();
        }
        buffers.resumeTrace(isRunning);
        if (switchNow || destination.isFull()) {
            buffers.drain(scanner, destination.sink(), true);
            finishFile();
            destination.close();
            destination = new Destination(options);
            begin(List.copyOf(scanner.processes()));
        }
    }

    /**
     * The longest wait until the rings are emptied again, and so the most that a killed recorder loses. It is short
     * while programs are being started, so that their binaries are opened before they can be deleted.
     */
    int tickMillis() {
        return System.nanoTime() - scanner.lastMappingNanos() < QUIET_AFTER_NANOS
                ? BUSY_TICK_MILLIS
                : QUIET_TICK_MILLIS;
    }

    void snapshotTrace() {
        buffers.snapshotTrace(destination.sink(), isRunning);
    }

    void end() {
        events.disable();
        buffers.snapshotTrace(destination.sink(), _ -> false);
        buffers.drain(scanner, destination.sink(), true);
        addUnreportedLosses();
        keeper.close();
        finishFile();
        keeper.remarks().forEach(remarks);
        scanner.remarks().forEach(remarks);
    }

    Recorder.Result result(int status) {
        return new Recorder.Result(status, scanner.samples(), scanner.lost(), earlierBytes, buffers.traceBytes());
    }

    @Override
    public void close() {
        keeper.close();
        destination.close();
    }

    private void finishFile() {
        destination.sink().endRound();
        Map<Integer, byte[]> sections = new TreeMap<>();
        sections.put(Feature.BUILD_ID, SyntheticRecords.buildIdSection(keeper.buildIds(), prologue.kernel()));
        scanner.fileStates().addTo(sections);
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
