package dev.pugmark.linux.count;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.util.Objects.requireNonNull;

import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.event.Pmu;
import dev.pugmark.linux.event.Sysfs;
import dev.pugmark.linux.open.OpenEvent;
import dev.pugmark.linux.open.Target;
import dev.pugmark.linux.ring.Descriptor;
import dev.pugmark.linux.sys.CounterInstructions;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads one group on one thread, or on one whole CPU. */
final class GroupReader {
    private final List<EventSpec> members;
    private final List<Descriptor> descriptors;
    private final Descriptor[] leaders;
    private final int[] slots;
    private final boolean groupFormat;
    private final boolean software;
    private final MemorySegment buffer;
    private final Target target;
    private CounterPage @Nullable [] pages;

    /** {@code targets} is one, or the same thread on each of several CPUs. */
    GroupReader(List<OpenEvent> events, OpenEvent leader, List<Target> targets) {
        members = new ArrayList<>();
        descriptors = new ArrayList<>();
        int[] places = new int[events.size()];
        boolean allSoftware = true;
        for (int i = 0; i < places.length; i++) {
            OpenEvent member = events.get(i);
            Descriptor descriptor = member.leader().equals(leader) ? member.on(targets.getFirst()) : null;
            if (descriptor != null) {
                places[members.size()] = CounterSet.WIDTH * i;
                members.add(member.spec());
                descriptors.add(descriptor);
                allSoftware &= member.spec().isSoftware();
            }
        }
        software = allSoftware;
        slots = Arrays.copyOf(places, members.size());
        leaders = new Descriptor[targets.size()];
        for (int i = 0; i < leaders.length; i++) {
            leaders[i] = requireNonNull(leader.on(targets.get(i)));
        }
        groupFormat = (leader.spec().attr().get(AttrField.READ_FORMAT) & SampleType.READ_GROUP) != 0;
        target = targets.getFirst();
        buffer = Arena.ofAuto().allocate(Long.BYTES * (3L + slots.length), Long.BYTES);
    }

    /** Why no instruction can read this group; null if all of it is on the processor's own counters. */
    @Nullable
    String whyNoCounter() {
        if (leaders.length > 1) {
            return "this kernel needs an event for each CPU to tell the kinds of core apart; Linux 6.6 does not";
        }
        for (EventSpec member : members) {
            if (member.isSoftware()) {
                return "software events have no hardware counter";
            }
            if (member.attr().type() > EventAttr.TYPE_RAW
                    && !isCorePmu(member.attr().type())) {
                return member.name() + " is not on the processor's own PMU, so only the kernel can read it";
            }
        }
        return null;
    }

    /** Why {@link #addTo} has failed. */
    String whyEvicted() {
        return members.getFirst().name() + " is pinned and could not keep a counter, so the kernel withholds its count;"
                + " pin fewer events (:D), or free a counter: sudo sysctl kernel.nmi_watchdog=0";
    }

    Target target() {
        return target;
    }

    void mapPages(CounterInstructions instructions) {
        CounterPage[] mapped = new CounterPage[slots.length];
        for (int i = 0; i < mapped.length; i++) {
            mapped[i] = new CounterPage(descriptors.get(i).mapPage().memory(), instructions);
        }
        pages = mapped;
    }

    List<CounterPage> pages() {
        return pages == null ? List.of() : List.of(pages);
    }

    /** Sets the members' values without a system call, if that can be done now. */
    boolean readInUserMode(long[] values) {
        CounterPage[] mapped = pages;
        if (mapped == null) {
            return false;
        }
        for (int i = 0; i < mapped.length; i++) {
            if (!mapped[i].read(values, slots[i])) {
                return false;
            }
        }
        return true;
    }

    /** Sets the members' values by system call, on the thread that also reads in user mode. Fails as {@link #addTo}. */
    boolean readAndAnchor(long[] values) {
        clear(values);
        for (int i = 0; pages != null && i < pages.length; i++) {
            pages[i].beginAnchor();
        }
        if (!addTo(values)) {
            return false;
        }
        for (int i = 0; pages != null && i < pages.length; i++) {
            pages[i].anchor(values[slots[i] + CounterSet.ENABLED], values[slots[i] + CounterSet.RUNNING]);
        }
        return true;
    }

    void clear(long[] values) {
        for (int slot : slots) {
            Arrays.fill(values, slot, slot + CounterSet.WIDTH, 0);
        }
    }

    /**
     * Adds the members' values, read by system call; false if the kernel has put the group in its error state. A lone
     * event's come as value, enabled, running.
     */
    synchronized boolean addTo(long[] values) {
        long enabled = 0;
        long running = 0;
        for (Descriptor leader : leaders) {
            int words = leader.read(buffer.address(), (int) buffer.byteSize()) / Long.BYTES;
            if (words == 0) {
                return false;
            }
            for (int i = 0; i < (groupFormat ? words - 3 : 1); i++) {
                values[slots[i] + CounterSet.VALUE] += buffer.getAtIndex(JAVA_LONG, groupFormat ? 3 + i : 0);
            }
            // A thread's event is enabled on all CPUs at once, and runs on one at a time.
            enabled = Math.max(enabled, buffer.getAtIndex(JAVA_LONG, 1));
            running += buffer.getAtIndex(JAVA_LONG, 2);
        }
        // The CPUs are enabled and read one after another. That lag must not make an estimate of what never waits.
        enabled = software && leaders.length > 1 ? running : Math.max(enabled, running);
        for (int slot : slots) {
            values[slot + CounterSet.ENABLED] += enabled;
            values[slot + CounterSet.RUNNING] += running;
        }
        return true;
    }

    private static boolean isCorePmu(int type) {
        for (Pmu core : Sysfs.live().cores()) {
            if (core.type() == type) {
                return true;
            }
        }
        return false;
    }
}
