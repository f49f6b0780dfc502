package dev.pugmark.linux.ring;

import java.util.ArrayList;
import java.util.List;

/** The rings of many descriptors. Those that share a CPU, or a thread, write to one ring. */
public final class RingSet implements AutoCloseable {
    private final List<Sharing> sharings;
    private final List<Ring> rings = new ArrayList<>();

    /** Descriptors that share a ring; the first owns it. */
    public record Sharing(List<Descriptor> descriptors, boolean overwrite) {}

    /** With {@code pages} 0, rings get as large as is useful, and smaller for as long as the kernel refuses. */
    public RingSet(List<Sharing> sharings, int pages, int pageSize) {
        this(sharings, pages != 0 ? pages : RingSizes.suggestedPages(sharings.size(), pageSize, false), pages == 0);
    }

    public RingSet(List<Sharing> sharings, int pages, boolean mayShrink) {
        this.sharings = sharings;
        for (int tried = pages; ; tried /= 2) {
            try {
                for (Sharing sharing : sharings) {
                    rings.add(new Ring(sharing.descriptors().getFirst(), tried, sharing.overwrite()));
                }
                break;
            } catch (MappingRefusedException e) {
                close();
                if (!mayShrink || tried == 1 || !e.smallerMayWork()) {
                    throw e;
                }
            }
        }
    }

    /** Sends the other descriptors' records to the rings. Any AUX areas must be mapped first. */
    public void redirect() {
        for (Sharing sharing : sharings) {
            for (Descriptor other :
                    sharing.descriptors().subList(1, sharing.descriptors().size())) {
                other.redirectTo(sharing.descriptors().getFirst());
            }
        }
    }

    /** In the order of the sharings. */
    public List<Ring> list() {
        return rings;
    }

    @Override
    public void close() {
        for (Ring ring : rings) {
            ring.close();
        }
        rings.clear();
    }
}
