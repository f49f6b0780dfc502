package dev.pugmark.linux.record;

import dev.pugmark.linux.open.OpenEvent;
import dev.pugmark.linux.open.Target;
import dev.pugmark.linux.ring.Descriptor;
import dev.pugmark.linux.ring.Poller;
import dev.pugmark.linux.ring.RingSet;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.write.RecordSink;
import dev.pugmark.records.AttrField;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The rings of a recording, and the way from them to a sink. */
final class Buffers implements AutoCloseable {
    private final RingSet rings;
    private final List<RingSet.Sharing> sharings;
    private final Poller poller;
    private final Arena arena = Arena.ofShared();
    private final MemorySegment staging;
    private final ByteBuffer view;

    Buffers(Kernel kernel, List<OpenEvent> events, RecordOptions options) {
        Map<Long, RingSet.Sharing> byPlace = new LinkedHashMap<>();
        List<Descriptor> watched = new ArrayList<>();
        for (OpenEvent event : events) {
            boolean overwrite = event.spec().attr().is(AttrField.WRITE_BACKWARD);
            for (OpenEvent.Instance instance : event.instances()) {
                Target target = instance.target();
                long place = 2L * (target.cpu() == Target.ANY ? target.thread() : target.cpu()) + (overwrite ? 1 : 0);
                byPlace.computeIfAbsent(place, _ -> new RingSet.Sharing(new ArrayList<>(), overwrite))
                        .descriptors()
                        .add(instance.descriptor());
                if (!overwrite) {
                    watched.add(instance.descriptor());
                }
            }
        }
        sharings = List.copyOf(byPlace.values());
        rings = new RingSet(sharings, options.ringPages, kernel.pageSize());
        poller = new Poller(kernel, watched);
        staging = arena.allocate(rings.list().getFirst().capacity(), 8);
        view = staging.asByteBuffer().order(ByteOrder.nativeOrder());
    }

    Poller poller() {
        return poller;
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
        return any;
    }

    @Override
    public void close() {
        poller.close();
        rings.close();
        arena.close();
    }
}
