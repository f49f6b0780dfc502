package dev.pugmark.linux.ring;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.pugmark.PugmarkException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Takes records out of an event's ring. One thread at a time may use it. */
public final class Ring implements AutoCloseable {
    private static final int HEADER_SIZE = 8;
    private static final int SIZE_FIELD = 6;

    private final Descriptor owner;
    private final AreaShare mapping;
    private final MemorySegment page;
    private final MemorySegment data;
    private final ByteBuffer records;
    private final boolean overwrite;
    private long lastHead;

    /** With {@code overwrite}, the event must have {@code write_backward} set, and the ring keeps the newest records. */
    public Ring(Descriptor owner, int dataPages, boolean overwrite) {
        if (dataPages == 0) {
            throw new PugmarkException("a ring needs at least one page");
        }
        this.owner = owner;
        this.overwrite = overwrite;
        mapping = owner.map(dataPages, !overwrite);
        page = mapping.memory();
        data = page.asSlice(page.byteSize() / (dataPages + 1));
        records = data.asByteBuffer().order(ByteOrder.nativeOrder());
    }

    public Descriptor owner() {
        return owner;
    }

    public MemorySegment page() {
        return page;
    }

    /** The ring's size in bytes. */
    public int capacity() {
        return (int) data.byteSize();
    }

    /**
     * Moves the waiting records, whole and oldest first, to the start of {@code target}, which must be as large as the
     * ring. Gives their length.
     */
    public int drainTo(MemorySegment target) {
        return drainTo(target, CopyTrimmer.NONE);
    }

    public int drainTo(MemorySegment target, CopyTrimmer trimmer) {
        if (overwrite) {
            return snapshot(target);
        }
        long head = ControlPage.acquire(page, ControlPage.DATA_HEAD);
        long tail = page.get(JAVA_LONG, ControlPage.DATA_TAIL);
        if (head == tail) {
            return 0;
        }
        int length = trimmer.copy(records, tail, head, target.asByteBuffer().order(records.order()));
        ControlPage.release(page, ControlPage.DATA_TAIL, head);
        return length;
    }

    @Override
    public void close() {
        mapping.close();
    }

    /** The head of a backward ring falls from 0 and points at the newest record; the oldest may be half overwritten. */
    private int snapshot(MemorySegment target) {
        owner.pauseOutput(true);
        try {
            long head = ControlPage.acquire(page, ControlPage.DATA_HEAD);
            long available = Math.min(lastHead - head, capacity());
            lastHead = head;
            int length = 0;
            while (length + HEADER_SIZE <= available) {
                int size = sizeAt(head + length);
                if (size < HEADER_SIZE || length + size > available) {
                    break;
                }
                length += size;
            }
            for (int at = 0; at < length; ) {
                int size = sizeAt(head + at);
                copy(data, head + at, target, length - at - size, size);
                at += size;
            }
            return length;
        } finally {
            owner.pauseOutput(false);
        }
    }

    private int sizeAt(long position) {
        return Short.toUnsignedInt(data.get(JAVA_SHORT, (position + SIZE_FIELD) & (data.byteSize() - 1)));
    }

    /** Copies from a circular buffer, joining what wraps around its end. */
    static void copy(MemorySegment circle, long position, MemorySegment target, long at, long length) {
        long start = position & (circle.byteSize() - 1);
        long first = Math.min(length, circle.byteSize() - start);
        MemorySegment.copy(circle, start, target, at, first);
        MemorySegment.copy(circle, 0, target, at + first, length - first);
    }
}
