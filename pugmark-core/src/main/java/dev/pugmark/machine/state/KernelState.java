package dev.pugmark.machine.state;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.HeapLimit;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Images;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.MmapRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The mappings of the host's kernel, or of the guests'. */
final class KernelState {
    private static final int UNREGISTER = 1;
    private static final long TOP = -1;

    private final Images images;
    private final boolean isGuest;
    private final Mappings mappings = new Mappings();
    private boolean hasKernel;
    private @Nullable MmapRecord assumed;

    /** The kernel that is taken to cover everything, if it is asked for before its mapping comes. */
    private @Nullable Image standIn;

    KernelState(Images images, boolean isGuest) {
        this.images = images;
        this.isGuest = isGuest;
    }

    AddressSpace space() {
        if (!hasKernel && (isGuest || images.isKernelGiven())) {
            List<Mapping> modules = mappings.snapshot().mappings();
            standIn = mapKernel(0, TOP, assumed);
            modules.forEach(mappings::add);
        }
        return mappings.snapshot();
    }

    /** Where a guest's {@code _text} is, or 0, for a recording that does not say. */
    void assumeStart(long text) {
        assumed = text == 0
                ? null
                : new MmapRecord(
                        Misc.GUEST_KERNEL,
                        -1,
                        -1,
                        text,
                        0,
                        text,
                        null,
                        0,
                        0,
                        0,
                        0,
                        0,
                        0,
                        Images.GUEST_KERNEL + "_text");
    }

    void map(MmapRecord mmap, long end) {
        String path = mmap.path();
        if (path.startsWith("[kernel.kallsyms") || path.startsWith("[guest.kernel")) {
            dropStandIn();
            // A user from whom kernel addresses are hidden records a mapping of no size.
            mapKernel(mmap.start(), mmap.start() == end ? TOP : end, mmap);
        } else {
            add(new Mapping(mmap.start(), end, 0, images.module(mmap), true, null, 0));
        }
    }

    /** A KSYMBOL record. */
    void symbol(Bytes record) {
        long start = record.i64(8);
        long end = Machine.endOf(start, record.u32(16));
        if ((record.u16(22) & UNREGISTER) != 0) {
            mappings.clear(start, end);
        } else {
            add(new Mapping(start, end, 0, images.kernelFunction(record.string(24), end - start), true, null, 0));
        }
    }

    /** Each of these mappings has an image of its own. */
    private void add(Mapping mapping) {
        mappings.add(mapping);
        HeapLimit.IMAGES.check(mappings.snapshot().mappings().size());
    }

    private void dropStandIn() {
        if (standIn != null) {
            mappings.removeIf(old -> old.image().equals(standIn));
            standIn = null;
        }
    }

    private Image mapKernel(long start, long end, @Nullable MmapRecord mmap) {
        hasKernel = true;
        Image image = images.kernel(isGuest, mmap);
        mappings.add(new Mapping(start, end, start, image, true, null, 0));
        return image;
    }
}
