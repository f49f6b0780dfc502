package dev.pugmark.linux.ring;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.linux.sys.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** Waits until a ring has filled to its watermark, or another thread calls {@link #wake}. A ring wakes every
 * descriptor that writes to it, so only one of them is watched at a time: there may be thousands.
 */
public final class Poller implements AutoCloseable {
    private static final int ENTRY_SIZE = 8;
    private static final short READABLE = 1;
    private static final int HUNG_UP_OR_FAILED = 0x38;
    private static final int CLOSE_ON_EXEC_NONBLOCKING = 0x80800;

    private final Kernel kernel;
    private final int wakeFd;
    private final MemorySegment entries;
    private final int count;
    private final MemorySegment word = Arena.ofAuto().allocate(JAVA_LONG);
    private final List<Iterator<Descriptor>> successors = new ArrayList<>();
    private int live;
    private boolean closed;

    /**
     * Watches the events of threads and of whole CPUs.
     *
     * @param ofThreads for each ring, the events that hang up when their threads end
     * @param ofCpus events that never do
     */
    public Poller(Kernel kernel, List<List<Descriptor>> ofThreads, List<Descriptor> ofCpus) {
        this.kernel = kernel;
        live = ofThreads.size();
        count = 1 + live + ofCpus.size();
        entries = Arena.ofAuto().allocate((long) count * ENTRY_SIZE, 8);
        for (List<Descriptor> ring : ofThreads) {
            successors.add(ring.iterator());
            watch(successors.size(), successors.getLast().next().fd());
        }
        for (int i = 0; i < ofCpus.size(); i++) {
            watch(1 + live + i, ofCpus.get(i).fd());
        }
        wakeFd = Libc.invoke("eventfd", 0, CLOSE_ON_EXEC_NONBLOCKING);
        if (wakeFd < 0) {
            throw new PugmarkException("cannot make a descriptor to wait on: " + Errno.describe(-wakeFd));
        }
        watch(0, wakeFd);
    }

    public void await(int timeoutMillis) {
        for (int wait = timeoutMillis; kernel.poll(entries, count, wait) > 0; wait = 0) {
            if (returned(0) != 0) {
                Libc.invoke("eventfd_read", wakeFd, word.address());
            }
            if (!replaceEnded()) {
                return;
            }
        }
    }

    /** Answers for a kernel that has no events. Only the first entry is a real descriptor. Gives how many hung up. */
    public static int hangUpEvents(MemorySegment entries, int count) {
        int hungUp = 0;
        for (long at = ENTRY_SIZE; at < (long) count * ENTRY_SIZE; at += ENTRY_SIZE) {
            boolean isWatched = entries.get(JAVA_INT, at) >= 0;
            entries.set(JAVA_SHORT, at + 6, (short) (isWatched ? HUNG_UP_OR_FAILED : 0));
            hungUp += isWatched ? 1 : 0;
        }
        return hungUp;
    }

    private boolean replaceEnded() {
        boolean any = false;
        for (int slot = 1; slot < count; slot++) {
            if ((returned(slot) & HUNG_UP_OR_FAILED) != 0) {
                boolean ofThreads = slot <= successors.size();
                boolean more = ofThreads && successors.get(slot - 1).hasNext();
                watch(slot, more ? successors.get(slot - 1).next().fd() : -1);
                live -= ofThreads && !more ? 1 : 0;
                any = true;
            }
        }
        return any;
    }

    /** Whether every watched thread has ended, with all that inherited from it. */
    public boolean allEnded() {
        return live == 0;
    }

    public synchronized void wake() {
        if (!closed) {
            Libc.invoke("eventfd_write", wakeFd, 1);
        }
    }

    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            Libc.invoke("close", wakeFd);
        }
    }

    private void watch(int slot, int fd) {
        entries.set(JAVA_INT, (long) slot * ENTRY_SIZE, fd);
        entries.set(JAVA_SHORT, (long) slot * ENTRY_SIZE + 4, READABLE);
    }

    private int returned(int slot) {
        return entries.get(JAVA_SHORT, (long) slot * ENTRY_SIZE + 6);
    }
}
