package dev.pugmark.linux.record;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.open.OpenEvent;
import dev.pugmark.linux.open.Target;
import dev.pugmark.linux.ring.AuxRing;
import dev.pugmark.linux.ring.ControlPage;
import dev.pugmark.linux.ring.MappingRefusedException;
import dev.pugmark.linux.ring.Ring;
import dev.pugmark.linux.write.Encoder;
import dev.pugmark.linux.write.RecordSink;
import dev.pugmark.records.RecordType;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** The AUX areas of a recording, and the way from them to AUXTRACE records. */
final class TraceBuffers implements AutoCloseable {
    private static final int RECORD_SIZE = 48;
    private static final int USUAL_BYTES = 4 << 20;

    private record Area(AuxRing ring, int index, Target target) {}

    private final TraceSource source;
    private final RecordOptions options;
    private final EventSpec event;
    private final MemorySegment firstPage;
    private final List<Area> areas = new ArrayList<>();
    private final ByteBuffer staging;
    /** Snapshots have no place in a stream; this gives them rising offsets. */
    private long snapshotBytes;

    /** The trace's events must own their rings. Where no size is given, areas are as large as the limit allows. */
    TraceBuffers(TraceSource source, List<OpenEvent> events, List<Ring> rings, RecordOptions options, int pageSize) {
        this.options = options;
        int pages = options.auxPages;
        this.source = source;
        event = events.getFirst().spec();
        firstPage = rings.getFirst().page();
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
            long offset = area.ring().position();
            total += write(area, offset, area.ring().drainTo(payload()), sink);
        }
        return total;
    }

    /** In snapshot mode, writes what each area holds, and gives the bytes of trace. */
    long snapshot(RecordSink sink, boolean isLast) {
        long before = snapshotBytes;
        for (Area area : options.snapshot ? areas : List.<Area>of()) {
            snapshotBytes += write(area, snapshotBytes, area.ring().snapshotTo(payload(), !isLast), sink);
        }
        return snapshotBytes - before;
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
        for (OpenEvent traced : events) {
            for (OpenEvent.Instance instance : traced.instances()) {
                for (int index = 0; index < rings.size(); index++) {
                    if (rings.get(index).owner().equals(instance.descriptor())) {
                        areas.add(new Area(
                                new AuxRing(rings.get(index), pages, options.snapshot), index, instance.target()));
                    }
                }
            }
        }
    }
}
