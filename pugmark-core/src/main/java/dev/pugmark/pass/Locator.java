package dev.pugmark.pass;

import dev.pugmark.machine.image.GeneratedCode;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Images;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.AddressSpace;
import dev.pugmark.machine.state.Mapping;
import dev.pugmark.machine.state.Task;
import dev.pugmark.recording.records.Misc;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns addresses into locations, through a cache that belongs to one thread. */
public final class Locator {
    private static final int CACHE_BITS = 16;

    @SuppressWarnings("ArrayRecordComponent") // Never compared, and read for every frame.
    private record Managed(int pid, int frame, Location[] locations) {}

    private final @Nullable Managed[] managedCache = new Managed[1 << 14];
    private final Images images;
    private final boolean readsInlining;
    // The cache, as columns: they make no garbage, and the processor fetches them side by side.
    private final long[] addresses = new long[1 << CACHE_BITS];
    private final @Nullable AddressSpace[] spaces = new AddressSpace[1 << CACHE_BITS];
    private final Location[] locations = new Location[1 << CACHE_BITS];
    private final boolean[] calls = new boolean[1 << CACHE_BITS];

    private final Map<String, List<Location>> kernelStacks = new HashMap<>();
    private boolean lastWasCall;

    /** With {@code readsInlining}, DWARF is read at the first sight of an address, and so on all threads. */
    Locator(Images images, boolean readsInlining) {
        this.images = images;
        this.readsInlining = readsInlining;
    }

    /** The location of an instruction, in a {@link Misc} mode. */
    public Location at(Task task, int mode, long address, long time) {
        return locate(task.space(mode), mode, address, false, time);
    }

    /** As {@link #at}, for an address that could be the kernel's or the process's, such as a branch target. */
    public Location anywhere(Task task, int sampleMode, long address, long time) {
        if (task.guest() != null) {
            return at(task, address < 0 ? Misc.GUEST_KERNEL : Misc.GUEST_USER, address, time);
        } else if (Misc.isGuest(sampleMode)) {
            return at(task, sampleMode, address, time);
        }
        return at(
                task,
                task.user().find(address) == null && task.kernel().find(address) != null ? Misc.KERNEL : Misc.USER,
                address,
                time);
    }

    /** A frame that a runtime described, innermost first; without inlining, only the method that holds the others. */
    Location[] managed(int pid, int frame) {
        int slot = (frame * 31 + pid) & (managedCache.length - 1);
        Managed entry = managedCache[slot];
        if (entry == null || entry.frame != frame || entry.pid != pid) {
            Location[] all = images.runtimeCode(pid).locate(frame);
            int first = readsInlining ? 0 : Math.max(0, all.length - 1);
            entry = new Managed(pid, frame, Arrays.copyOfRange(all, first, all.length));
            managedCache[slot] = entry;
        }
        return entry.locations;
    }

    /** Stands in for a stack that was not seen. */
    Location marker(String text) {
        return images.marker(text);
    }

    /** The calls in a kernel's stack that is given as lines of {@code function+0xOFFSET}; none without its symbols. */
    List<Location> kernelFrames(String lines) {
        return lines.isEmpty() ? List.of() : kernelStacks.computeIfAbsent(lines, images::kernelFrames);
    }

    /** Whether the last {@link #locate} of a return address gave the byte before it. */
    boolean lastWasCall() {
        return lastWasCall;
    }

    Location locate(AddressSpace space, int mode, long address, boolean isReturn, long time) {
        // An address has one slot as a return address and another as an instruction's.
        int slot = (int) ((address * 0x9e3779b97f4a7c15L) >>> (64 - CACHE_BITS)) ^ (isReturn ? 1 : 0);
        if (addresses[slot] == address && spaces[slot] == space) {
            lastWasCall = calls[slot];
            return locations[slot];
        }
        return lookUp(space, mode, address, isReturn, time, slot);
    }

    private Location lookUp(AddressSpace space, int mode, long address, boolean isReturn, long time, int slot) {
        Mapping mapping = space.find(address);
        lastWasCall = false;
        if (mapping == null) {
            Image outside = images.outsideMappings(mode, address);
            if (outside.kind() == Image.Kind.UNKNOWN) {
                return outside.locate(address);
            }
            return locateIn(outside, address, isReturn);
        }
        GeneratedCode generated = mapping.generated();
        Location location = generated == null ? null : generated.locate(isReturn ? address - 1 : address, time);
        if (location != null) {
            lastWasCall = isReturn;
            return location;
        }
        location = locateIn(mapping.image(), mapping.offsetOf(address), isReturn);
        if (generated == null || !generated.hasDump()) {
            addresses[slot] = address;
            spaces[slot] = space;
            locations[slot] = location;
            calls[slot] = lastWasCall;
        }
        return location;
    }

    private Location locateIn(Image image, long offset, boolean isReturn) {
        Location location = isReturn ? image.locateCall(offset) : image.locate(offset);
        lastWasCall = location.offset() != offset;
        if (readsInlining) {
            location.inlined();
        }
        return location;
    }
}
