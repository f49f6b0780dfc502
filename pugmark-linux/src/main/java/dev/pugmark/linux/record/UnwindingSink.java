package dev.pugmark.linux.record;

import dev.pugmark.base.bytes.Failures;
import dev.pugmark.linux.runtime.FrameTable;
import dev.pugmark.linux.runtime.Runtimes;
import dev.pugmark.linux.write.RecordSink;
import dev.pugmark.linux.write.RecordedEvent;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleNotes;
import dev.pugmark.recording.records.SampleType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The stage behind {@code --call-graph auto}: it replaces each stack copy with its call chain. The caller only queues
 * its bytes; a thread of ours unwinds them and calls the next sink. With no such event, it passes everything through.
 */
final class UnwindingSink implements RecordSink, AutoCloseable {
    private static final long LARGEST_BACKLOG = 64 << 20;

    private final RecordSink next;
    private final Runtimes runtimes;
    private final boolean hasLooks;
    private volatile @Nullable LiveUnwinding unwinding;
    private @Nullable Backlog backlog;
    private @Nullable Thread thread;
    private volatile @Nullable Throwable failure;

    /**
     * Looks at waiting threads have copies too.
     *
     * @param attached the running processes whose runtimes are read at once: what one has unloaded before the first sample
     *     then casts no doubt on it
     */
    UnwindingSink(RecordSink next, List<Integer> attached, boolean hasLooks) {
        this.hasLooks = hasLooks;
        this.next = next;
        runtimes = new Runtimes(LiveUnwinding.RUNTIMES, new FrameTable(next::records));
        attached.forEach(runtimes::prepare);
    }

    /** The rings are about to be emptied. */
    void beginDrain() {
        if (backlog != null) {
            backlog.beginDrain();
        }
    }

    /** The rings have been emptied. Unless it is urgent, what came may wait for more. */
    void endDrain(boolean isUrgent) {
        if (backlog != null) {
            backlog.endDrain(isUrgent);
        }
    }

    /** Whether samples should come without delay, because a runtime's memory is read to unwind them. */
    boolean isUrgent() {
        LiveUnwinding running = unwinding;
        return running != null && running.readsRuntime();
    }

    /** The attr that describes an event's samples once they have passed this stage. */
    static EventAttr stored(EventAttr attr) {
        return !CallGraph.isUnwoundWhileRecording(attr)
                ? attr
                : SampleNotes.declaredIn(attr.with(
                                AttrField.SAMPLE_TYPE,
                                attr.sampleType() & ~(SampleType.REGS_USER | SampleType.STACK_USER))
                        .with(AttrField.SAMPLE_REGS_USER, 0)
                        .with(AttrField.SAMPLE_STACK_USER, 0));
    }

    @Override
    public void start(List<RecordedEvent> events, Map<Integer, byte[]> features) {
        List<RecordedEvent> stored = new ArrayList<>();
        boolean unwinds = hasLooks;
        for (RecordedEvent event : events) {
            unwinds |= CallGraph.isUnwoundWhileRecording(event.attr());
            stored.add(event.withAttr(stored(event.attr())));
        }
        next.start(stored, features);
        if (unwinds) {
            Backlog queue =
                    new Backlog(Math.min(LARGEST_BACKLOG, Runtime.getRuntime().maxMemory() / 4));
            Map<Integer, byte[]> known = Map.copyOf(features);
            backlog = queue;
            thread = Thread.ofPlatform()
                    .daemon()
                    .name("pugmark-unwind")
                    .uncaughtExceptionHandler((_, thrown) -> failure = thrown)
                    .start(() -> {
                        LiveUnwinding started = new LiveUnwinding(events, known, queue, runtimes, next);
                        unwinding = started;
                        started.run();
                    });
        }
    }

    @Override
    public void records(ByteBuffer records) {
        if (backlog == null) {
            next.records(records);
        } else {
            Failures.rethrow(failure);
            backlog.add(Backlog.Kind.RECORDS, records);
        }
    }

    @Override
    public void trace(ByteBuffer recordAndTrace) {
        if (backlog == null) {
            next.trace(recordAndTrace);
        } else {
            backlog.add(Backlog.Kind.TRACE, recordAndTrace);
        }
    }

    /** Runs {@code action} once all records given so far, but for samples, have passed this stage. */
    void afterQueued(Runnable action) {
        if (backlog == null) {
            action.run();
        } else {
            backlog.add(action);
        }
    }

    @Override
    public void endRound() {
        if (backlog == null) {
            next.endRound();
        } else {
            backlog.add(Backlog.Kind.ROUND);
        }
    }

    @Override
    public void finish(Map<Integer, byte[]> features) {
        close();
        Failures.rethrow(failure);
        next.finish(features);
    }

    /** Waits until what is queued has been written. */
    @Override
    public void close() {
        if (backlog == null || thread == null) {
            runtimes.close();
            return;
        }
        try (runtimes;
                Backlog queue = backlog) {
            queue.add(Backlog.Kind.END);
            queue.endDrain(true);
            boolean interrupted = false;
            while (thread.isAlive()) {
                try {
                    thread.join();
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
