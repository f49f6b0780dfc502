package dev.pugmark.machine.state;

import dev.pugmark.machine.image.GuestFiles;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Images;
import dev.pugmark.recording.records.MmapRecord;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The virtual machines, each known by the host's process that runs it. Those of which nothing is known share one kernel. */
final class Guests {
    private static final class Vm {
        final Images images;
        final @Nullable GuestFiles files;
        final KernelState kernel;
        final Map<String, Image> binaries = new HashMap<>();
        final Map<Integer, AddressSpace> processes = new HashMap<>();

        Vm(Images images, @Nullable GuestFiles files) {
            this.images = images;
            this.files = files;
            kernel = new KernelState(images, true);
        }
    }

    private final Images images;
    private final Vm usual;
    private final Int2ObjectOpenHashMap<Vm> known = new Int2ObjectOpenHashMap<>();

    Guests(Images images) {
        this.images = images;
        usual = new Vm(images, null);
        for (Map.Entry<Integer, GuestFiles> guest : images.mountedGuests().entrySet()) {
            Vm vm = new Vm(images.ofGuest(guest.getKey(), guest.getValue()), guest.getValue());
            vm.kernel.assumeStart(guest.getValue().kernelStart());
            known.put(guest.getKey().intValue(), vm);
        }
    }

    /** A mapping of a guest's kernel or of one of its modules. */
    void map(MmapRecord mmap, long end) {
        if (mmap.pid() > 0 && !known.containsKey(mmap.pid())) {
            known.put(mmap.pid(), new Vm(images.ofGuest(mmap.pid(), null), null));
        }
        known.getOrDefault(mmap.pid(), usual).kernel.map(mmap, end);
    }

    AddressSpace kernelOf(int hostPid) {
        return (known.isEmpty() ? usual : known.getOrDefault(hostPid, usual)).kernel.space();
    }

    /** The host cannot see a guest's mappings, so they are the ones that its folder shows. */
    AddressSpace processOf(int hostPid, int guestPid) {
        Vm vm = known.getOrDefault(hostPid, usual);
        GuestFiles files = vm.files;
        if (files == null) {
            return AddressSpace.EMPTY;
        }
        return vm.processes.computeIfAbsent(guestPid, _ -> {
            Mappings mappings = new Mappings();
            for (GuestFiles.Region region : files.codeOf(guestPid)) {
                Image image =
                        vm.binaries.computeIfAbsent(region.path(), path -> vm.images.guestFile(path, files.file(path)));
                mappings.add(new Mapping(region.start(), region.end(), region.offset(), image, true, null, 0));
            }
            return mappings.snapshot();
        });
    }
}
