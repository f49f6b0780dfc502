package dev.pugmark.linux.record;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.open.OpenEvent;
import dev.pugmark.linux.open.Target;
import dev.pugmark.linux.ring.AuxRing;
import dev.pugmark.linux.ring.ControlPage;
import dev.pugmark.linux.ring.Descriptor;
import dev.pugmark.linux.ring.MappingRefusedException;
import dev.pugmark.linux.ring.Ring;
import dev.pugmark.linux.write.Encoder;
import dev.pugmark.linux.write.RecordSink;
import dev.pugmark.recording.records.RecordType;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** The AUX areas of a recording, and the way from them to AUXTRACE records. */
final class TraceBuffers implements AutoCloseable {
    private static final int RECORD_SIZE = 48;
    private static final int USUAL_BYTES = 4 << 20;

    /** The kernel stops an event a moment after it finds no room, so one restart may come too early. */
    private static final int RESTARTS = 2;

    private record Writer(EventSpec event, Descriptor descriptor) {}

    /** {@code writers} holds an event for each thread that is traced into the area. */
    private record Area(AuxRing ring, int index, Target target, List<Writer> writers) {}

    private final TraceSource source;
    private final RecordOptions options;
    private final EventSpec event;
    private final MemorySegment firstPage;
    private final List<Area> areas = new ArrayList<>();
    private final ByteBuffer staging;
    /** By the index of the ring. */
    private final int[] restartsLeft;
    /** Snapshots have no place in a stream; this gives them rising offsets. */
    private long snapshotBytes;

    /** The trace's events must own their rings. Where no size is given, areas are as large as the limit allows. */
    TraceBuffers(TraceSource source, List<OpenEvent> events, List<Ring> rings, RecordOptions options, int pageSize) {
        this.options = options;
        int pages = options.auxPages;
        this.source = source;
        event = events.getFirst().spec();
        firstPage = rings.getFirst().page();
        restartsLeft = new int[rings.size()];
        for (int tried = pages != 0 ? pages : USUAL_BYTES / pageSize; ; tried /= 2) {
            try {
                map(events, rings, tried);
                break;
            } catch (MappingRefusedException e) {
                close();
                if (pages != 0 || tried <= 2 || !e.smallerMayWork()) {
                    throw e;
                }
            }
        }
        for (OpenEvent traced : events) {
            String filter = traced.spec().setting(TraceSource.FILTER);
            if (!filter.isEmpty()) {
                traced.instances().forEach(instance -> instance.descriptor().setFilter(filter));
            }
        }
        staging = ByteBuffer.allocateDirect(
                        RECORD_SIZE + areas.getFirst().ring().capacity())
                .order(ByteOrder.nativeOrder());
    }

    /** The records that a decoder needs first: how to convert the trace's clock, and what kind of trace it is. */
    ByteBuffer description() {
        Encoder out = new Encoder();
        long capabilities = firstPage.get(JAVA_LONG, ControlPage.CAPABILITIES);
        if ((capabilities & ControlPage.HAS_TIME_ZERO) != 0) {
            out.beginRecord(RecordType.TIME_CONV, 0).u64(firstPage.get(JAVA_SHORT, ControlPage.TIME_SHIFT));
            out.u64(Integer.toUnsignedLong(firstPage.get(JAVA_INT, ControlPage.TIME_MULT)));
            for (int field : new int[] {ControlPage.TIME_ZERO, ControlPage.TIME_CYCLES, ControlPage.TIME_MASK}) {
                out.u64(firstPage.get(JAVA_LONG, field));
            }
            out.u8(1)
                    .u8((capabilities & ControlPage.HAS_SHORT_TIME) != 0 ? 1 : 0)
                    .endRecord(0);
        }
        source.describe(
                event,
                new TraceSource.Setting(options, areas.getFirst().target().cpu() != Target.ANY, firstPage),
                out.beginRecord(RecordType.AUXTRACE_INFO, 0));
        return out.endRecord(0).toBuffer();
    }

    /** Empties each area once, and gives the bytes of trace. */
    long drain(RecordSink sink) {
        long total = 0;
        for (Area area : options.snapshot ? List.<Area>of() : areas) {
            int length = drain(area, sink);
            // An area that is quite full stops its events without a record of that.
            if (length >= area.ring().capacity() / 2) {
                noteInterruption(area.index());
            }
            total += length;
        }
        return total;
    }

    /** The ring of this index told of a gap in the trace, or lost records that may have. */
    void noteInterruption(int ring) {
        restartsLeft[ring] = RESTARTS;
    }

    /**
     * The kernel disables each event that finds its area full, and does not say which. Enabling does nothing to one that
     * runs, but there may be thousands, so only those of an area that may have filled are asked.
     */
    void resume(Predicate<EventSpec> running) {
        for (Area area : areas) {
            if (restartsLeft[area.index()] > 0) {
                restartsLeft[area.index()]--;
                enable(area, running);
            }
        }
    }

    /** In snapshot mode, writes what each area holds, and gives the bytes of trace. The {@code running} events go on. */
    long snapshot(RecordSink sink, Predicate<EventSpec> running) {
        if (!options.snapshot) {
            return 0;
        }
        // All stop before any is read: a CoreSight sink that CPUs share hands its bytes over only when the last does.
        for (Area area : areas) {
            area.writers().forEach(writer -> writer.descriptor().disable());
        }
        long before = snapshotBytes;
        for (Area area : areas) {
            int length = source.hasRisingHead()
                    ? drain(area, sink)
                    : write(area, snapshotBytes, area.ring().snapshotTo(payload()), sink);
            snapshotBytes += length;
        }
        for (Area area : areas) {
            enable(area, running);
        }
        return snapshotBytes - before;
    }

    private static void enable(Area area, Predicate<EventSpec> running) {
        for (Writer writer : area.writers()) {
            if (running.test(writer.event())) {
                writer.descriptor().enable();
            }
        }
    }

    private int drain(Area area, RecordSink sink) {
        int length = area.ring().drainTo(payload());
        return write(area, area.ring().position() - length, length, sink);
    }

    private MemorySegment payload() {
        return MemorySegment.ofBuffer(staging.clear()).asSlice(RECORD_SIZE);
    }

    private int write(Area area, long offset, int length, RecordSink sink) {
        if (length > 0) {
            int padded = (length + 7) & -8;
            Target target = area.target();
            staging.put(RECORD_SIZE + length, new byte[padded - length]);
            staging.putInt(RecordType.AUXTRACE).putShort((short) 0).putShort((short) RECORD_SIZE);
            staging.putLong(padded).putLong(offset).putLong(source.reference()).putInt(area.index());
            staging.putInt(target.cpu() == Target.ANY ? target.thread() : -1)
                    .putInt(target.cpu())
                    .putInt(0);
            sink.trace(staging.clear().limit(RECORD_SIZE + padded));
        }
        return length;
    }

    @Override
    public void close() {
        for (Area area : areas) {
            area.ring().close();
        }
        areas.clear();
    }

    private void map(List<OpenEvent> events, List<Ring> rings, int pages) {
        Map<Descriptor, Integer> owners = new HashMap<>();
        for (Ring ring : rings) {
            owners.put(ring.owner(), owners.size());
        }
        Map<Integer, List<Writer>> byPlace = new HashMap<>();
        for (OpenEvent traced : events) {
            for (OpenEvent.Instance instance : traced.instances()) {
                List<Writer> writers = byPlace.computeIfAbsent(instance.target().place(), _ -> new ArrayList<>());
                writers.add(new Writer(traced.spec(), instance.descriptor()));
                Integer index = owners.get(instance.descriptor());
                if (index != null) {
                    areas.add(new Area(
                            new AuxRing(rings.get(index), pages, options.snapshot), index, instance.target(), writers));
                }
            }
        }
    }
}
