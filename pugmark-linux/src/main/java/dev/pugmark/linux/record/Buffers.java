package dev.pugmark.linux.record;

import dev.pugmark.linux.open.OpenEvent;
import dev.pugmark.linux.open.OpenEvents;
import dev.pugmark.linux.ring.Descriptor;
import dev.pugmark.linux.ring.Poller;
import dev.pugmark.linux.ring.RingSet;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.write.RecordSink;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The rings of a recording, and the way from them to a sink. */
final class Buffers implements AutoCloseable {
    /** Beside a trace the rings carry little, and the locked memory is better spent on the AUX areas. */
    private static final int RING_BYTES_WITH_TRACE = 256 << 10;

    private final List<RingSet.Sharing> sharings;
    private final RingSet rings;
    private final @Nullable TraceBuffers traces;
    private final Poller poller;
    private final Arena arena = Arena.ofShared();
    private final MemorySegment staging;
    private final ByteBuffer view;
    private long traceBytes;

    Buffers(Kernel kernel, OpenEvents events, RecordOptions options) {
        int pageSize = kernel.pageSize();
        TraceSource source = TraceSource.of(events.list().getFirst().spec());
        sharings = events.ringSharings();
        rings = new RingSet(
                sharings,
                source != null && options.ringPages == 0 ? RING_BYTES_WITH_TRACE / pageSize : options.ringPages,
                pageSize);
        List<OpenEvent> traced = new ArrayList<>(events.list());
        traced.removeIf(event -> TraceSource.of(event.spec()) == null);
        traces = source == null ? null : new TraceBuffers(source, traced, rings.list(), options, pageSize);
        rings.redirect();
        List<Descriptor> watched = new ArrayList<>();
        for (RingSet.Sharing sharing : sharings) {
            watched.addAll(sharing.overwrite() ? List.of() : sharing.descriptors());
        }
        poller = new Poller(kernel, watched);
        staging = arena.allocate(rings.list().getFirst().capacity(), 8);
        view = staging.asByteBuffer().order(ByteOrder.nativeOrder());
    }

    Poller poller() {
        return poller;
    }

    long traceBytes() {
        return traceBytes;
    }

    void snapshotTrace(RecordSink sink, boolean isLast) {
        traceBytes += traces == null ? 0 : traces.snapshot(sink, isLast);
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
                    ? rings.list().get(i).drainTo(staging)
                    : 0;
            if (length > 0) {
                scanner.scan(view.clear().limit(length));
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
}
