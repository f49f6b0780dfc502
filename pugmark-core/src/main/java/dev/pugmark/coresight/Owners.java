package dev.pugmark.coresight;

import dev.pugmark.etm.ArmContext;
import dev.pugmark.etm.Attribution;
import dev.pugmark.etm.EtmStream;
import dev.pugmark.etm.StreamBytes;
import dev.pugmark.flow.Owner;
import dev.pugmark.flow.Timeline;
import dev.pugmark.machine.Guest;
import dev.pugmark.model.Numbers;
import dev.pugmark.model.Remarks;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.function.Supplier;

/** Decides whose instructions run in each context of a trace. */
final class Owners {
    /** Which field of a context holds the thread's id. */
    enum Field {
        /** CONTEXTIDR_EL1, where a kernel at EL1 writes it. */
        CONTEXT_ID,
        /** CONTEXTIDR_EL2, where a kernel at EL2 writes it. The context id is then a guest's. */
        VMID,
        NONE
    }

    /**
     * What the records say of a segment: it ran on a CPU in a span of the recording's time.
     *
     * @param tid the one thread that can have run in it; -1 if there can be several
     */
    record Stretch(int cpu, int tid, long from, long to, boolean isUserOnly) {}

    private final Timeline timeline;
    private final boolean hasTimes;
    private final Remarks remarks;
    private final Set<StreamBytes> underHypervisor = Collections.newSetFromMap(new IdentityHashMap<>());
    private final Map<GuestTracker.GuestProcess, List<Owner>> guests = new HashMap<>();
    private final Owner nobody;
    private final GuestTracker tracker;

    /** {@code hasTimes} says whether the trace's times are the recording's. */
    Owners(Timeline timeline, boolean hasTimes, Remarks remarks) {
        this.timeline = timeline;
        this.hasTimes = hasTimes;
        this.remarks = remarks;
        nobody = Owner.unknown(timeline.givenCode());
        tracker = new GuestTracker(timeline::neverHasCodeAt);
    }

    /** For the segment of these bytes. Use the result only after {@link #findGuests}. */
    Supplier<Attribution> of(StreamBytes bytes, Field field, Stretch stretch) {
        if (field == Field.VMID) {
            underHypervisor.add(bytes);
        }
        if (field != Field.NONE) {
            return () -> new ById(bytes, field, stretch);
        } else if (hasTimes && stretch.tid == -1 && timeline.hasSwitches()) {
            LongFunction<Owner> switches = timeline.ownersOf(stretch.cpu, -1, stretch.isUserOnly);
            return () -> new ByTime(switches);
        }
        int tid = stretch.tid != -1 ? stretch.tid : timeline.onlyThreadOn(stretch.cpu, stretch.from, stretch.to);
        if (tid == -1 && stretch.cpu != -1) {
            remarks.add(
                    "the owner of some instructions is unknown: the trace has no thread ids, and no switch records and timestamps that could tell. Record with cs_etm/contextid/");
        }
        return () ->
                new ById(bytes, field, new Stretch(stretch.cpu, tid, stretch.from, stretch.to, stretch.isUserOnly));
    }

    /** Reads the streams that can have guests in them. */
    void findGuests(List<EtmStream> streams) {
        List<EtmStream> chosen = new ArrayList<>(streams);
        chosen.removeIf(
                stream -> stream.segments().stream().noneMatch(segment -> underHypervisor.contains(segment.bytes())));
        tracker.read(chosen);
        for (GuestTracker.GuestProcess process : tracker.processes()) {
            Guest guest = new Guest(process.pid(), guests.size());
            guests.put(
                    process,
                    List.of(
                            timeline.ownerInGuest(process.thread(), guest, false),
                            timeline.ownerInGuest(process.thread(), guest, true)));
        }
        if (tracker.undecided() > 0) {
            remarks.add(
                    "the owner of " + Numbers.count(tracker.undecided(), "stay")
                            + " at EL0 is unknown: a virtual CPU's thread returned there, and nothing tells whether to its guest or to its monitor");
        }
    }

    private record ByTime(LongFunction<Owner> switches) implements Attribution {
        @Override
        public Owner ownerOf(ArmContext context, long offset, long time) {
            return switches.apply(time);
        }

        @Override
        public boolean restsOnTime() {
            return true;
        }
    }

    private final class ById implements Attribution {
        private final StreamBytes bytes;
        private final Field field;
        private final Stretch stretch;
        private final Int2ObjectOpenHashMap<Owner> known = new Int2ObjectOpenHashMap<>();

        ById(StreamBytes bytes, Field field, Stretch stretch) {
            this.bytes = bytes;
            this.field = field;
            this.stretch = stretch;
        }

        @Override
        public Owner ownerOf(ArmContext context, long offset, long time) {
            long id = field == Field.VMID ? context.vmid() : field == Field.CONTEXT_ID ? context.contextId() : -1;
            // The kernel can drop the ids that were asked for.
            int tid = id >= 0 ? (int) id : stretch.tid;
            GuestTracker.World world =
                    field == Field.VMID && id >= 0 ? tracker.worldOf(bytes, offset, context) : GuestTracker.World.HOST;
            if (world != GuestTracker.World.HOST) {
                List<Owner> guest =
                        world == GuestTracker.World.GUEST ? guests.get(GuestTracker.GuestProcess.of(context)) : null;
                return guest == null ? nobody : guest.get(context.level());
            }
            Owner owner = known.get(tid);
            if (owner == null || time >= owner.until()) {
                owner = hasTimes && time != 0
                        ? timeline.ownerAt(tid, time)
                        : timeline.ownerDuring(tid, stretch.from, stretch.to);
                known.put(tid, owner);
            }
            // Firmware runs in the thread's time, but not in its address space.
            return context.level() == 3 && context.is64Bit()
                    ? new Owner(owner.task(), nobody.code(), owner.until())
                    : owner;
        }
    }
}
