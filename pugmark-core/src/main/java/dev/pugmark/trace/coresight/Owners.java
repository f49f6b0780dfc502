package dev.pugmark.trace.coresight;

import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.machine.state.Guest;
import dev.pugmark.trace.etm.ArmContext;
import dev.pugmark.trace.etm.Attribution;
import dev.pugmark.trace.etm.EtmStream;
import dev.pugmark.trace.etm.StreamBytes;
import dev.pugmark.trace.flow.CodeSpace;
import dev.pugmark.trace.flow.Owner;
import dev.pugmark.trace.flow.Timeline;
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
import org.jspecify.annotations.Nullable;

/** Decides whose instructions run in each context of a trace. */
final class Owners {
    /**
     * What the records say of a segment: it ran on a CPU in a span of the recording's time.
     *
     * @param tid the one thread that can have run in it; -1 if there can be several
     */
    record Stretch(int cpu, int tid, long from, long to, boolean isUserOnly) {}

    private final Timeline timeline;
    private final boolean hasTimes;
    private final Findings findings;
    private final Set<StreamBytes> underHypervisor = Collections.newSetFromMap(new IdentityHashMap<>());
    private final Map<GuestTracker.GuestProcess, List<Owner>> guests = new HashMap<>();
    private final Owner nobody;
    private final CodeSpace firmware;
    private final GuestTracker tracker;

    /** {@code hasTimes} says whether the trace's times are the recording's. */
    Owners(Timeline timeline, boolean hasTimes, Findings findings) {
        this.timeline = timeline;
        this.hasTimes = hasTimes;
        this.findings = findings;
        nobody = Owner.unknown(address -> timeline.givenCodeAt(address, "whose code it is, is not known"));
        firmware =
                address -> timeline.givenCodeAt(address, "it is firmware at EL3, which a recording does not describe");
        tracker = new GuestTracker(timeline::neverHasCodeAt);
    }

    /** For the segment of these ids. Use the result only after {@link #findGuests}. */
    Supplier<Attribution> of(ThreadIds ids, Stretch stretch) {
        if (ids.areInVmid()) {
            underHypervisor.add(ids.bytes);
        }
        boolean followsSwitches = hasTimes && stretch.tid == -1 && timeline.hasSwitches();
        LongFunction<Owner> switches = followsSwitches ? timeline.ownersOf(stretch.cpu, -1, stretch.isUserOnly) : null;
        return () -> new OfSegment(ids, stretch, switches);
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
            findings.add(FindingKind.FIELD_ABSENT
                    .about(
                            "the trace",
                            "the owner of " + Numbers.count(tracker.undecided(), "stay")
                                    + " at EL0 is unknown: a virtual CPU's thread returned there, and nothing tells whether to its guest or to its monitor")
                    .times(tracker.undecided()));
        }
    }

    private final class OfSegment implements Attribution {
        private final ThreadIds ids;
        private final Stretch stretch;
        /** Null unless switch records and timestamps can tell who ran. */
        private final @Nullable LongFunction<Owner> switches;

        private final Int2ObjectOpenHashMap<Owner> known = new Int2ObjectOpenHashMap<>();
        private @Nullable Integer onlyThread;
        private boolean restsOnTime;

        OfSegment(ThreadIds ids, Stretch stretch, @Nullable LongFunction<Owner> switches) {
            this.ids = ids;
            this.stretch = stretch;
            this.switches = switches;
            restsOnTime = switches != null && !ids.areTraced();
        }

        @Override
        public boolean restsOnTime() {
            return restsOnTime;
        }

        @Override
        public Owner ownerOf(ArmContext context, long offset, long time) {
            long id = ids.of(context, stretch.tid == -1);
            Owner owner;
            if (id < 0) {
                restsOnTime = switches != null;
                owner = switches != null ? switches.apply(time) : ofThread(onlyThread(), time);
            } else {
                GuestTracker.World world =
                        ids.areInVmid() ? tracker.worldOf(ids.bytes, offset, context) : GuestTracker.World.HOST;
                if (world != GuestTracker.World.HOST) {
                    List<Owner> guest = world == GuestTracker.World.GUEST
                            ? guests.get(GuestTracker.GuestProcess.of(context))
                            : null;
                    return guest == null ? nobody : guest.get(context.level());
                }
                owner = ofThread((int) id, time);
            }
            // Firmware runs in the thread's time, but not in its address space.
            return context.level() == 3 && context.is64Bit() ? new Owner(owner.task(), firmware, owner.until()) : owner;
        }

        private Owner ofThread(int tid, long time) {
            Owner owner = known.get(tid);
            if (owner == null || time >= owner.until()) {
                owner = hasTimes && time != 0
                        ? timeline.ownerAt(tid, time)
                        : timeline.ownerDuring(tid, stretch.from, stretch.to);
                known.put(tid, owner);
            }
            return owner;
        }

        private int onlyThread() {
            if (onlyThread == null) {
                onlyThread =
                        stretch.tid != -1 ? stretch.tid : timeline.onlyThreadOn(stretch.cpu, stretch.from, stretch.to);
                if (onlyThread == -1 && stretch.cpu != -1) {
                    findings.add(FindingKind.FIELD_ABSENT
                            .about(
                                    "the trace",
                                    "the owner of some instructions is unknown: the trace has no thread ids, and no switch records and timestamps that could tell")
                            .remedy(". Record with cs_etm/contextid/, on a kernel with CONFIG_PID_IN_CONTEXTIDR"));
                }
            }
            return onlyThread;
        }
    }
}
