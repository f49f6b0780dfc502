package dev.pugmark.linux.ring;

import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicBoolean;

/** One user's share of a mapped area. The area goes when its last share is closed. */
public final class AreaShare implements AutoCloseable {
    private final Area area;
    private final AtomicBoolean closed = new AtomicBoolean();

    AreaShare(Area area) {
        this.area = area;
    }

    public MemorySegment memory() {
        if (closed.get()) {
            throw new IllegalStateException("the mapping is closed");
        }
        return area.memory();
    }

    @Override
    public void close() {
        if (!closed.getAndSet(true)) {
            area.release();
        }
    }
}
