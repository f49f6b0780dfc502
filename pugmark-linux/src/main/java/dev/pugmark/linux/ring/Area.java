package dev.pugmark.linux.ring;

import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.sys.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** One {@code mmap} of an event, with a count of its users. Guarded by the descriptor's lock. */
final class Area {
    private final Descriptor owner;
    private final Kernel kernel;
    private final int pages;
    private final boolean writable;

    // A shared arena makes a late access, from any thread, an exception and not a fault.
    private final Arena arena = Arena.ofShared();
    private final MemorySegment memory;
    private int users;

    Area(Descriptor owner, Kernel kernel, long address, int pages, boolean writable) {
        this.owner = owner;
        this.kernel = kernel;
        this.pages = pages;
        this.writable = writable;
        MemorySegment whole = Libc.view(address, (long) pages * kernel.pageSize(), arena);
        memory = writable ? whole : whole.asReadOnly();
    }

    MemorySegment memory() {
        return memory;
    }

    int pages() {
        return pages;
    }

    boolean writable() {
        return writable;
    }

    boolean isMapped() {
        return arena.scope().isAlive();
    }

    AreaShare share() {
        users++;
        return new AreaShare(this);
    }

    void release() {
        synchronized (owner) {
            if (--users == 0) {
                unmap();
            }
        }
    }

    void unmap() {
        if (isMapped()) {
            arena.close();
            kernel.unmap(memory.address(), memory.byteSize());
        }
    }
}
