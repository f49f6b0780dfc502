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
import java.util.List;

/** Waits until a ring has filled to its watermark, or another thread calls {@link #wake}. */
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
    private int live;
    private boolean closed;

    public Poller(Kernel kernel, List<Descriptor> events) {
        this.kernel = kernel;
        live = events.size();
        count = live + 1;
        entries = Arena.ofAuto().allocate((long) count * ENTRY_SIZE, 8);
        for (int i = 0; i < live; i++) {
            watch(i + 1, events.get(i).fd());
        }
        wakeFd = Libc.invoke("eventfd", 0, CLOSE_ON_EXEC_NONBLOCKING);
        if (wakeFd < 0) {
            throw new PugmarkException("cannot make a descriptor to wait on: " + Errno.describe(-wakeFd));
        }
        watch(0, wakeFd);
    }

    public void await(int timeoutMillis) {
        if (kernel.poll(entries, count, timeoutMillis) <= 0) {
            return;
        }
        if (returned(0) != 0) {
            Libc.invoke("eventfd_read", wakeFd, word.address());
        }
        for (int i = 1; i < count; i++) {
            if ((returned(i) & HUNG_UP_OR_FAILED) != 0) {
                watch(i, -1);
                live--;
            }
        }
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
