package dev.pugmark.linux.ring;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;

/** Takes trace bytes out of an event's AUX area. */
public final class AuxRing implements AutoCloseable {
    private final MemorySegment page;
    private final Mapping mapping;
    private final MemorySegment data;

    public AuxRing(Ring ring, int pages) {
        mapping = ring.owner().mapAux(pages, true);
        page = ring.page();
        data = mapping.memory();
    }

    public int capacity() {
        return (int) data.byteSize();
    }

    /** The offset in the whole trace of the next byte to be drained. */
    public long position() {
        return page.get(JAVA_LONG, ControlPage.AUX_TAIL);
    }

    /** Moves the waiting bytes to the start of {@code target}, which must be as large as the area; gives how many. */
    public int drainTo(MemorySegment target) {
        long head = ControlPage.acquire(page, ControlPage.AUX_HEAD);
        long length = Math.min(head - position(), capacity());
        Ring.copy(data, head - length, target, 0, length);
        ControlPage.release(page, ControlPage.AUX_TAIL, head);
        return (int) length;
    }

    @Override
    public void close() {
        mapping.close();
    }
}
