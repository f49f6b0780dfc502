package dev.pugmark.linux.ring;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;

/** Takes trace bytes out of an event's AUX area. */
public final class AuxRing implements AutoCloseable {
    private final MemorySegment page;
    private final AreaShare mapping;
    private final MemorySegment data;

    private boolean hasWrapped;
    private long lastHead;

    /** With {@code overwritten} the kernel never waits for a reader, and its events must be stopped while it is read. */
    public AuxRing(Ring ring, int pages, boolean overwritten) {
        mapping = ring.owner().mapAux(pages, !overwritten);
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

    /** Copies all that the area holds, oldest first, and gives how much. */
    public int snapshotTo(MemorySegment target) {
        // In this mode Intel PT's head is only a place in the area, so a wrap shows only in the bytes after it.
        long head = ControlPage.acquire(page, ControlPage.AUX_HEAD);
        hasWrapped |= head >= capacity() || head < lastHead;
        lastHead = head;
        for (long at = (head + 7) & -8; at < capacity() && !hasWrapped; at += 8) {
            hasWrapped = data.get(JAVA_LONG, at) != 0;
        }
        long length = hasWrapped ? capacity() : head;
        Ring.copy(data, hasWrapped ? head : 0, target, 0, length);

        return (int) length;
    }

    @Override
    public void close() {
        mapping.close();
    }
}
