package dev.pugmark.linux.record;

import dev.pugmark.linux.hotspot.HotSpot;
import dev.pugmark.linux.runtime.FrameTable;
import dev.pugmark.linux.runtime.PythonStacks;
import dev.pugmark.linux.runtime.RuntimeKind;
import dev.pugmark.linux.runtime.Runtimes;
import dev.pugmark.linux.write.Encoder;
import dev.pugmark.linux.write.PipeFormWriter;
import dev.pugmark.linux.write.RecordSink;
import dev.pugmark.linux.write.RecordedEvent;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.SampleConsumer;
import dev.pugmark.pass.StoredStack;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.recording.perfdata.WaitNotes;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.stack.unwind.ManagedRuntime;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Runs the analysis pipeline over a recording as it is made, all on one thread. The pipeline reads the backlog as it
 * would a pipe. Samples with a stack copy come out of it unwound and in time order; all other records go straight on.
 */
final class LiveUnwinding {
    static final List<RuntimeKind> RUNTIMES = List.of(HotSpot.KIND, PythonStacks.KIND);

    private static final int BUFFER_SIZE = 1 << 18;
    private static final int LARGEST_RECORD = 1 << 16;
    /** After a sample that needed its process's memory, the next ones are hurried for this long. */
    private static final long URGENT_NANOS = 5_000_000_000L;

    private static final int IDS_IN_A_RECORD = 4096;
    private static final long IDLE_MILLIS = 100;
    /** A record is sure to be newer than those that were read this many rounds before it. */
    private static final int ROUNDS_APART = 2;

    private final Backlog backlog;
    private final RecordSink next;
    private final LongOpenHashSet unwoundIds = new LongOpenHashSet();
    private final DrainTimes drainTimes = new DrainTimes();
    private final FrameTable frames;
    private final Runtimes runtimes;
    private final @Nullable EventAttr layoutOfIds;
    private final ByteBuffer out = ByteBuffer.allocateDirect(BUFFER_SIZE).order(ByteOrder.nativeOrder());
    private final byte[] endOfRound =
            new Encoder().beginRecord(RecordType.FINISHED_ROUND, 0).endRecord(0).toArray();

    /** What the pipeline is reading, and how much it has read in all. */
    private ByteBuffer feed;

    private volatile long urgentUntil = System.nanoTime();
    private long fedBytes;
    private boolean ended;
    private int idleRoundsLeft;
    private int roundsSinceOurs;
    /** Samples from this offset of the feed on are newer than all that was written before our last round. */
    private long newerFrom;

    private long lastSampleAt = -1;

    LiveUnwinding(
            List<RecordedEvent> events,
            Map<Integer, byte[]> features,
            Backlog backlog,
            Runtimes runtimes,
            RecordSink next) {
        this.backlog = backlog;
        this.next = next;
        this.runtimes = runtimes;
        frames = runtimes.frames();
        for (RecordedEvent event : events) {
            if (CallGraph.isUnwoundWhileRecording(event.attr())) {
                unwoundIds.addAll(event.ids());
            }
        }
        layoutOfIds = events.size() == 1 ? null : events.getFirst().attr();
        feed = ByteBuffer.wrap(header(events, features));
    }

    /** The running processes and threads that a recording names. */
    static List<Integer> attached(RecordOptions options) {
        List<Integer> ids = new ArrayList<>(options.scope.processes());
        ids.addAll(options.scope.threads());
        return ids;
    }

    /** Any thread may ask. */
    boolean readsRuntime() {
        return runtimes.isBusy() || System.nanoTime() - urgentUntil < 0;
    }

    void run() {
        Input input = Input.ofUrgent(new Feed(), "the recording").reusingMemory();
        new OpenRecording(input, AnalysisOptions.defaults().withJobs(1).inlining(false))
                .pass()
                .run(Samples::new, this::commit);
        flush();
        next.endRound();
    }

    /** The start of a pipe that says what unwinding needs: the events, and which machine this is. */
    private static byte[] header(List<RecordedEvent> events, Map<Integer, byte[]> features) {
        List<RecordedEvent> pieces = new ArrayList<>();
        for (RecordedEvent event : events) {
            // An event of many threads and CPUs has more ids than fit a record.
            for (int from = 0; from < Math.max(1, event.ids().size()); from += IDS_IN_A_RECORD) {
                List<Long> ids = event.ids()
                        .subList(
                                from,
                                Math.min(from + IDS_IN_A_RECORD, event.ids().size()));
                pieces.add(new RecordedEvent(event.name(), event.attr(), ids, "", 1));
                if (events.size() == 1) {
                    break; // Its samples carry no id.
                }
            }
        }
        Map<Integer, byte[]> machine = new HashMap<>(features);
        machine.keySet().retainAll(List.of(Feature.HOSTNAME, Feature.OSRELEASE, Feature.ARCH));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new PipeFormWriter(Channels.newChannel(bytes), "the recording").start(pieces, machine);
        return bytes.toByteArray();
    }

    /** Samples lag behind the other records, so the rings' own rounds would promise an order that the file lacks. */
    private void commit(long newestSampleAt) {
        if (newestSampleAt >= newerFrom) {
            flush();
            next.endRound();
            roundsSinceOurs = 0;
            newerFrom = Long.MAX_VALUE;
        }
    }

    private void flush() {
        frames.flush();
        if (out.position() > 0) {
            next.records(out.flip());
            out.clear();
        }
    }

    private ByteBuffer room() {
        if (out.remaining() < LARGEST_RECORD) {
            flush();
        }
        return out;
    }

    private void takeNext() {
        if (backlog.isEmpty()) {
            flush();
        }
        long idleMillis = readsRuntime() ? 2 * Capture.URGENT_TICK_MILLIS : IDLE_MILLIS;
        Backlog.Item item = backlog.poll(idleRoundsLeft > 0 ? idleMillis : Long.MAX_VALUE);
        if (item == null) {
            // Empty rings end no round. The last samples must not wait for one: the recorder may be killed.
            idleRoundsLeft--;
            feedRound();
            return;
        }
        idleRoundsLeft = item.kind == Backlog.Kind.ROUND ? ROUNDS_APART : 0;
        switch (item.kind) {
            case RECORDS -> {
                drainTimes.add(fedBytes, item.notBefore, item.notAfter);
                feed = split(item.bytes());
            }
            case TRACE -> {
                flush();
                next.trace(ByteBuffer.allocateDirect(item.length)
                        .order(ByteOrder.nativeOrder())
                        .put(item.bytes())
                        .flip());
            }
            case ROUND -> feedRound();
            case ACTION -> {
                flush();
                item.runAction();
            }
            case END -> ended = true;
        }
    }

    private void feedRound() {
        feed = ByteBuffer.wrap(endOfRound);
        if (++roundsSinceOurs == ROUNDS_APART) {
            newerFrom = fedBytes;
        }
    }

    /** Writes the records that stay as they are, and returns those that the pipeline needs. */
    private ByteBuffer split(ByteBuffer records) {
        int needed = 0;
        for (int at = 0; at < records.limit(); ) {
            int type = records.getInt(at);
            int size = records.getChar(at + 6);
            boolean isUnwound = type == RecordType.SAMPLE
                    && !unwoundIds.isEmpty()
                    && (layoutOfIds == null
                            || unwoundIds.contains(records.getLong(at + layoutOfIds.idOffset(type, size))));
            isUnwound |= type == RecordType.EVENT_UPDATE && records.getLong(at + 8) == WaitNotes.UNFINISHED_LOOK;
            if (!isUnwound) {
                room().put(records.array(), records.arrayOffset() + at, size);
            }
            // Told which event is only for wake-ups, the pipeline would keep its samples back.
            boolean isBeginning = type == RecordType.EVENT_UPDATE && records.getLong(at + 8) == WaitNotes.BEGIN;
            if (isUnwound || (changesProcesses(type) && !isBeginning)) {
                if (needed != at) {
                    records.put(needed, records, at, size);
                }
                needed += size;
            }
            at += size;
        }
        return records.limit(needed);
    }

    private static boolean changesProcesses(int type) {
        return switch (type) {
            case RecordType.MMAP, RecordType.MMAP2, RecordType.COMM, RecordType.FORK, RecordType.EXIT -> true;
            case RecordType.EVENT_UPDATE -> true; // Our notes on the mapped files.
            default -> false;
        };
    }

    private final class Feed extends InputStream {
        @Override
        public int read() {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
        }

        @Override
        public int read(byte[] target, int at, int length) {
            while (length > 0 && !feed.hasRemaining()) {
                if (ended) {
                    return -1;
                }
                takeNext();
            }
            int count = Math.min(length, feed.remaining());
            feed.get(target, at, count);
            fedBytes += count;
            return count;
        }

        @Override
        public int available() {
            return feed.remaining();
        }
    }

    private final class Samples implements SampleConsumer<Long> {
        @Override
        public void accept(ResolvedSample sample) {
            long at = sample.fields().bytes.base() + sample.fields().recordAt();
            // A sample that reads a group comes once for each member.
            if (at != lastSampleAt) {
                lastSampleAt = at;
                drainTimes.find(at);
                ManagedRuntime runtime =
                        runtimes.forSample(sample.task(), drainTimes.notBefore(), drainTimes.notAfter());
                int start = room().position();
                boolean isLook = sample.header().notes().waits().isUnfinishedLook(sample.event());
                if (isLook) {
                    out.putInt(RecordType.EVENT_UPDATE)
                            .putInt(0)
                            .putLong(WaitNotes.LOOK)
                            .putLong(0);
                }
                if (StoredStack.write(sample, runtime, out)) {
                    urgentUntil = System.nanoTime() + URGENT_NANOS;
                }
                if (isLook) {
                    out.putShort(start + 6, (short) (out.position() - start));
                }
            }
        }

        @Override
        public Long finishBatch() {
            return lastSampleAt;
        }
    }
}
