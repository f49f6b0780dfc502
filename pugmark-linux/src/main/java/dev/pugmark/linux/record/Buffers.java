package dev.pugmark.linux.record;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.open.OpenEvent;
import dev.pugmark.linux.open.OpenEvents;
import dev.pugmark.linux.ring.CopyTrimmer;
import dev.pugmark.linux.ring.Poller;
import dev.pugmark.linux.ring.RingSet;
import dev.pugmark.linux.ring.RingSizes;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.write.RecordSink;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The rings of a recording, and the way from them to a sink. */
final class Buffers implements AutoCloseable {
    /** Beside a trace the rings carry little, and the locked memory is better spent on the AUX areas. */
    private static final int RING_BYTES_WITH_TRACE = 256 << 10;

    /** The header, address, ids and time, the chain's length, the registers' ABI, and the copy's two sizes. */
    private static final int FEWEST_WORDS_BESIDE_A_COPY = 8;

    private final List<RingSet.Sharing> sharings;
    private final RingSet rings;
    private final @Nullable TraceBuffers traces;
    private final Poller poller;
    private final CopyTrimmer trimmer;
    private final Arena arena = Arena.ofShared();
    private final MemorySegment staging;
    private final ByteBuffer view;
    private long traceBytes;

    Buffers(Kernel kernel, OpenEvents events, RecordOptions options) {
        int pageSize = kernel.pageSize();
        TraceSource source = TraceSource.of(events.list().getFirst().spec());
        sharings = events.ringSharings();
        boolean hasLargeSamples = false;
        boolean keepsCopies = false;
        List<EventAttr> attrs = new ArrayList<>();
        for (OpenEvent event : events.list()) {
            EventAttr attr = event.spec().attr();
            attrs.add(attr);
            hasLargeSamples |= StackCopySize.needsLargeRings(attr);
            keepsCopies |= attr.samples(SampleType.STACK_USER) && !CallGraph.isUnwoundWhileRecording(attr);
        }
        trimmer = keepsCopies ? CopyTrimmer.NONE : new CopyTrimmer(attrs);
        int usualPages = source != null
                ? RING_BYTES_WITH_TRACE / pageSize
                : RingSizes.suggestedPages(sharings.size(), pageSize, hasLargeSamples);
        rings = new RingSet(sharings, options.ringPages == 0 ? usualPages : options.ringPages, options.ringPages == 0);
        List<OpenEvent> traced = new ArrayList<>(events.list());
        traced.removeIf(event -> TraceSource.of(event.spec()) == null);
        traces = source == null ? null : new TraceBuffers(source, traced, rings.list(), options, pageSize);
        rings.redirect();
        for (OpenEvent event : events.list()) {
            requireRoomForASample(event.spec(), rings.list().getFirst().capacity());
        }
        poller = events.poller(kernel);
        staging = arena.allocate(rings.list().getFirst().capacity(), 8);
        view = staging.asByteBuffer().order(ByteOrder.nativeOrder());
    }

    /** Starts those of the {@code running} events again that a full AUX area has stopped. */
    void resumeTrace(Predicate<EventSpec> running) {
        if (traces != null) {
            traces.resume(running);
        }
    }

    Poller poller() {
        return poller;
    }

    long traceBytes() {
        return traceBytes;
    }

    void snapshotTrace(RecordSink sink, Predicate<EventSpec> running) {
        traceBytes += traces == null ? 0 : traces.snapshot(sink, running);
    }

    void describeTrace(RecordSink sink) {
        if (traces != null) {
            sink.records(traces.description());
        }
    }

    /** Empties each ring once, and says whether any held something. Overwritten rings wait for a {@code snapshot}. */
    boolean drain(RecordScanner scanner, RecordSink sink, boolean snapshot) {
        boolean any = false;
        for (int i = 0; i < sharings.size(); i++) {
            int length = snapshot || !sharings.get(i).overwrite()
                    ? rings.list().get(i).drainTo(staging, trimmer)
                    : 0;
            if (length > 0) {
                long interruptions = scanner.interruptions();
                scanner.scan(view.clear().limit(length));
                if (traces != null && scanner.interruptions() != interruptions) {
                    traces.noteInterruption(i);
                }
                sink.records(view);
                any = true;
            }
        }
        long traced = traces == null ? 0 : traces.drain(sink);
        traceBytes += traced;
        return any || traced > 0;
    }

    @Override
    public void close() {
        poller.close();
        if (traces != null) {
            traces.close();
        }
        rings.close();
        arena.close();
    }

    /** A sample always takes the whole size of its stack copy, however little of the stack is in use. */
    private static void requireRoomForASample(EventSpec event, int capacity) {
        long copy = event.attr().get(AttrField.SAMPLE_STACK_USER);
        long least = copy
                + (long) Long.BYTES
                        * (FEWEST_WORDS_BESIDE_A_COPY
                                + Long.bitCount(event.attr().get(AttrField.SAMPLE_REGS_USER)));
        if (least >= capacity) {
            throw new PugmarkException("a sample of " + event.name() + " with " + copy
                    + " bytes of stack does not fit in a ring of " + capacity + " bytes; use larger rings, such as -m "
                    + (Long.highestOneBit(least) >> 7) + "K, or a smaller SIZE in --call-graph");
        }
    }
}
