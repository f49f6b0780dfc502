package dev.pugmark.machine;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The mappings of a process or a kernel at one moment. Immutable. */
public final class AddressSpace {
    public static final AddressSpace EMPTY = new AddressSpace(List.of());

    private final List<Mapping> mappings;

    AddressSpace(List<Mapping> sorted) {
        mappings = List.copyOf(sorted);
    }

    public List<Mapping> mappings() {
        return mappings;
    }

    public @Nullable Mapping find(long address) {
        int index = firstEndingAfter(mappings, address);
        return index < mappings.size() && mappings.get(index).contains(address) ? mappings.get(index) : null;
    }

    /** The index of the mapping that holds the address, or of the next one. */
    public int indexAtOrAfter(long address) {
        return firstEndingAfter(mappings, address);
    }

    static int firstEndingAfter(List<Mapping> sorted, long address) {
        int low = 0;
        int high = sorted.size();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (Long.compareUnsigned(sorted.get(middle).end(), address) <= 0) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}
