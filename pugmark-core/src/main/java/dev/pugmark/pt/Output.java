package dev.pugmark.pt;

import static java.util.Objects.requireNonNull;

import dev.pugmark.flow.CodeSpace;
import dev.pugmark.flow.FlowBatch;
import dev.pugmark.flow.Gap;
import dev.pugmark.flow.Mark;
import dev.pugmark.flow.Owner;
import dev.pugmark.flow.TraceEvent;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Where a decoder writes: the batch, with the time and the owner kept up to date in it. */
final class Output {
    FlowBatch batch;

    private final PacketReader packets;
    private final PtClock clock;
    private final LongFunction<Owner> owners;
    private final long origin;
    private @Nullable Owner owner;
    private long stampedTicks = -1;
    private boolean isStale = true;

    @SuppressWarnings("NullAway.Init") // The decoder sets the batch before it reads a packet.
    Output(PacketReader packets, PtClock clock, LongFunction<Owner> owners, long origin) {
        this.packets = packets;
        this.clock = clock;
        this.owners = owners;
        this.origin = origin;
    }

    /** Of the current packet, in the whole stream. */
    long offset() {
        return origin + packets.offset();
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
            batch.mark(Mark.OWNER, 0, 0, owner.task());
        }
    }

    CodeSpace code() {
        return requireNonNull(owner).code();
    }

    void mark(Mark kind, long first, long second) {
        stamp();
        batch.mark(kind, first, second, null);
    }

    void gap(Gap gap) {
        stamp();
        batch.mark(Mark.GAP, 0, 0, gap);
    }

    void event(TraceEvent.Kind kind, long address, long payload, String description) {
        stamp();
        batch.mark(Mark.EVENT, 0, 0, new TraceEvent(kind, address, payload, description));
    }
}
