package dev.pugmark.linux.ring;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Kernel;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/**
 * An open event. Each of its two areas is mapped once, and shared by all who ask: a second {@code mmap} of one event
 * fails on many Arm kernels, and on all if the size differs.
 */
public final class Descriptor implements AutoCloseable {

    private final Kernel kernel;
    private final int fd;
    private @Nullable Area main;
    private @Nullable Area aux;
    private boolean closed;

    public Descriptor(Kernel kernel, int fd) {
        this.kernel = kernel;
        this.fd = fd;
    }

    public synchronized int fd() {
        requireOpen();
        return fd;
    }

    /** The id by which records name this event. */
    public long id() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment id = arena.allocate(JAVA_LONG);
            control(Kernel.Control.ID, id.address());
            return id.get(JAVA_LONG, 0);
        }
    }

    /** Starts this event's group. */
    public void enable() {
        control(Kernel.Control.ENABLE, 0);
    }

    public void disable() {
        control(Kernel.Control.DISABLE, 0);
    }

    /** Sends this event's records to the ring of {@code owner}, which is on the same CPU or thread. */
    public void redirectTo(Descriptor owner) {
        control(Kernel.Control.SET_OUTPUT, owner.fd());
    }

    /** Limits a trace to ranges of addresses. */
    public void setFilter(String filter) {
        try (Arena arena = Arena.ofConfined()) {
            control(Kernel.Control.SET_FILTER, arena.allocateFrom(filter).address());
        }
    }

    void pauseOutput(boolean paused) {
        control(Kernel.Control.PAUSE_OUTPUT, paused ? 1 : 0);
    }

    /** Reads the counts into native memory. Gives the bytes read: 0 for a pinned event that lost its counter. */
    public synchronized int read(long address, int length) {
        requireOpen();
        long result = kernel.read(fd, address, length);
        if (result < 0) {
            throw new PugmarkException("cannot read a counter: " + Errno.describe((int) -result));
        }
        return (int) result;
    }

    /** The counter page: alone if nothing is mapped yet, else the first page of the ring. */
    public synchronized AreaShare mapPage() {
        return main != null && main.isMapped() ? main.share() : map(0, true);
    }

    /** The counter page and a ring of {@code dataPages}. The kernel overwrites a ring that is not writable. */
    public synchronized AreaShare map(int dataPages, boolean writable) {
        requireOpen();
        requirePowerOfTwo(dataPages, "a ring");
        main = shareOrMap(main, 0, 1 + dataPages, writable);
        return main.share();
    }

    /** The AUX area, which follows the ring. */
    public synchronized AreaShare mapAux(int pages, boolean writable) {
        requireOpen();
        requirePowerOfTwo(pages, "an AUX area");
        if (main == null || !main.isMapped() || main.pages() == 1 || !main.writable()) {
            throw new PugmarkException("an AUX area needs the event's ring to be mapped first, for writing");
        }
        long offset = main.memory().byteSize();
        if (aux == null || !aux.isMapped()) {
            main.memory().set(JAVA_LONG, ControlPage.AUX_OFFSET, offset);
            main.memory().set(JAVA_LONG, ControlPage.AUX_SIZE, (long) pages * kernel.pageSize());
        }
        aux = shareOrMap(aux, offset, pages, writable);
        return aux.share();
    }

    /** Closes the event and removes its mappings, whoever still holds them: their use is then an exception. */
    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        if (aux != null) {
            aux.unmap();
        }
        if (main != null) {
            main.unmap();
        }
        kernel.close(fd);
    }

    private Area shareOrMap(@Nullable Area present, long offset, int pages, boolean writable) {
        if (present != null && present.isMapped()) {
            if (present.pages() != pages || present.writable() != writable) {
                throw new PugmarkException("this event is already mapped with " + present.pages() + " pages"
                        + (present.writable() ? "" : " in overwrite mode") + ", and the kernel allows only one size and"
                        + " mode at a time; ask for the same, or close the other users first");
            }
            return present;
        }
        long length = (long) pages * kernel.pageSize();
        long address = kernel.map(fd, offset, length, writable);
        if (address < 0) {
            throw new MappingRefusedException((int) -address, length);
        }
        return new Area(this, kernel, address, pages, writable);
    }

    private static void requirePowerOfTwo(int pages, String what) {
        if (pages < 0 || Integer.bitCount(pages) > 1) {
            throw new PugmarkException(what + " of " + pages + " pages is impossible: the kernel takes a power of two"
                    + " (1+2^n pages with the counter page), such as " + Integer.highestOneBit(Math.max(1, pages)));
        }
    }

    private synchronized void control(Kernel.Control request, long argument) {
        requireOpen();
        int result = kernel.control(fd, request, argument);
        if (result < 0) {
            throw new PugmarkException("the kernel refused " + request + " on an event: " + Errno.describe(-result));
        }
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the event is closed");
        }
    }
}
