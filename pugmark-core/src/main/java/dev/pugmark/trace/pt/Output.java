package dev.pugmark.trace.pt;

import static java.util.Objects.requireNonNull;

import dev.pugmark.trace.flow.CodeSpace;
import dev.pugmark.trace.flow.FlowBatch;
import dev.pugmark.trace.flow.Gap;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.Owner;
import dev.pugmark.trace.flow.Pokes;
import dev.pugmark.trace.flow.TraceEvent;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Where a decoder writes: the batch, with the time and the owner kept up to date in it. */
final class Output {
    FlowBatch batch;

    /** Null unless the packets are listed too. */
    @Nullable
    NotedPackets noted;

    private final PacketReader packets;
    private final PtClock clock;
    private final LongFunction<Owner> owners;
    private final long origin;
    private final Pokes rewrites;
    private long nextRewrite;
    private long space;
    private @Nullable Owner owner;
    private @Nullable CodeSpace code;
    private long stampedTicks = -1;
    private boolean isStale = true;

    @SuppressWarnings("NullAway.Init") // The decoder sets the batch before it reads a packet.
    Output(PacketReader packets, PtClock clock, LongFunction<Owner> owners, long origin, Pokes rewrites) {
        this.rewrites = rewrites;
        this.packets = packets;
        this.clock = clock;
        this.owners = owners;
        this.origin = origin;
    }

    /** Of the current packet, in the whole stream. */
    long offset() {
        return origin + packets.offset();
    }

    /** Code can be known to change at a place in the stream, where no record gives the time. */
    void notePlace() {
        if (offset() >= nextRewrite) {
            nextRewrite = rewrites.nextChange(offset());
            code = null;
        }
    }

    /** How many bytes after the start of the current packet the code is known to change. */
    long untilRewrite() {
        return nextRewrite - offset();
    }

    void clockMoved() {
        isStale = true;
    }

    boolean needsStamp() {
        return isStale;
    }

    /** Timing packets tell of the packet after them, so they take effect only where the flow reaches that one. */
    void stamp() {
        if (!isStale) {
            return;
        }
        isStale = false;
        long cycles = clock.takeCycles();
        long time = clock.nanoseconds();
        if (clock.ticks() != stampedTicks || cycles != 0) {
            stampedTicks = clock.ticks();
            batch.mark(Mark.TIME, time, cycles, null);
        }
        if (owner == null || time >= owner.until()) {
            owner = owners.apply(time);
            code = null;
            batch.mark(Mark.OWNER, 0, 0, owner.task());
        }
    }

    CodeSpace code() {
        if (code == null) {
            CodeSpace owned = requireNonNull(owner).code();
            long place = offset();
            code = rewrites.isEmpty() ? owned : address -> rewrites.over(owned.at(address), address, place);
        }
        return code;
    }

    /** The block that is written next takes the next bit of a TNT. */
    void useBit() {
        if (noted != null) {
            noted.useBit(batch);
        }
    }

    /** The block that is written next takes the last TIP or TIP.PGD. */
    void useTarget() {
        if (noted != null) {
            noted.useTarget(batch);
        }
    }

    /** The packets that have been read take effect here. */
    void flushPackets() {
        if (noted != null) {
            noted.notes.flush(batch);
        }
    }

    void mark(Mark kind, long first, long second) {
        stamp();
        // An END must follow its block directly.
        if (kind != Mark.END) {
            flushPackets();
        }
        batch.mark(kind, first, second, null);
    }

    /** With page-table isolation, a process has two tables in neighbouring pages. */
    void space(long cr3) {
        if (cr3 >>> 13 != space) {
            space = cr3 >>> 13;
            batch.mark(Mark.SPACE, space, 0, null);
        }
    }

    void gap(Gap gap) {
        stamp();
        if (noted != null) {
            noted.dropBits(batch);
        }
        flushPackets();
        batch.mark(Mark.GAP, 0, 0, gap);
    }

    void event(TraceEvent.Kind kind, long address, long payload, String description) {
        stamp();
        flushPackets();
        batch.mark(Mark.EVENT, 0, 0, new TraceEvent(kind, address, payload, description));
    }
}
