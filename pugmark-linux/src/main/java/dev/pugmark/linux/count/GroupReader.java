package dev.pugmark.linux.count;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.pugmark.linux.ring.Descriptor;
import dev.pugmark.linux.sys.CounterInstructions;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads one group on one target. */
final class GroupReader {
    private final Descriptor leader;
    private final int[] slots;
    private final boolean groupFormat;
    private final MemorySegment buffer;
    private final List<Descriptor> descriptors;
    private final boolean hardware;
    private final int cpu;
    private CounterPage @Nullable [] pages;

    /** {@code slots} says where in the array of values each member's go. */
    GroupReader(List<Descriptor> descriptors, int[] slots, boolean groupFormat, boolean hardware, int cpu) {
        this.descriptors = descriptors;
        this.leader = descriptors.getFirst();
        this.slots = slots;
        this.groupFormat = groupFormat;
        this.hardware = hardware;
        this.cpu = cpu;
        buffer = Arena.ofAuto().allocate(Long.BYTES * (3L + slots.length), Long.BYTES);
    }

    boolean isHardware() {
        return hardware;
    }

    int cpu() {
        return cpu;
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

    /** Sets the members' values by system call, on the thread that also reads in user mode. */
    void readAndAnchor(long[] values) {
        for (int slot : slots) {
            Arrays.fill(values, slot, slot + CounterSet.WIDTH, 0);
        }
        addTo(values);
        for (int i = 0; pages != null && i < pages.length; i++) {
            pages[i].anchor(values[slots[i] + CounterSet.ENABLED], values[slots[i] + CounterSet.RUNNING]);
        }
    }

    /** Adds the members' values, read by system call. A lone event's come as value, enabled, running. */
    void addTo(long[] values) {
        synchronized (leader) {
            int words = leader.read(buffer.address(), (int) buffer.byteSize()) / Long.BYTES;
            int count = groupFormat ? words - 3 : Math.min(1, words);
            for (int i = 0; i < count; i++) {
                values[slots[i] + CounterSet.VALUE] += buffer.getAtIndex(JAVA_LONG, groupFormat ? 3 + i : 0);
                values[slots[i] + CounterSet.ENABLED] += buffer.getAtIndex(JAVA_LONG, 1);
                values[slots[i] + CounterSet.RUNNING] += buffer.getAtIndex(JAVA_LONG, 2);
            }
        }
    }
}
