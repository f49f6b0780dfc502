package dev.pugmark.linux.wait;

import dev.pugmark.linux.host.KernelFiles;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.AccessDeniedException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;

/**
 * Visits the threads that have lately blocked, at random moments, on a thread of its own. A thread that stays in one wait
 * is read once and then left alone, as is one that no longer blocks. So the cost follows neither the number of switches nor
 * that of idle or busy threads.
 */
public final class WaitWatcher implements AutoCloseable {
    private static final long MEAN_INTERVAL = 2_000_000;
    private static final int VISITS_AT_A_TIME = 16;

    /** A thread that has gone quiet is still visited for this long, to catch its next short wait. */
    private static final long LINGER_NANOS = 1_000_000_000;

    /** Looks that have not been taken away, as when the recorder is held up. */
    private static final int MOST_BYTES_WAITING = 16 << 20;

    private final LongSupplier clock;
    private final boolean readsKernel;
    private final long switchLag;
    private final long ownPid = ProcessHandle.current().pid();
    private final Int2ObjectOpenHashMap<WatchedThread> threads = new Int2ObjectOpenHashMap<>();
    private final Queue<WatchedThread> woken = new ConcurrentLinkedQueue<>();
    private final Queue<byte[]> looks = new ConcurrentLinkedQueue<>();
    private final AtomicInteger bytesWaiting = new AtomicInteger();
    private final Set<Integer> unreadable = new ConcurrentSkipListSet<>();
    private final Thread thread;
    private ByteBuffer taken = ByteBuffer.allocateDirect(1 << 18).order(ByteOrder.nativeOrder());
    private long drainNanos = System.nanoTime();
    private volatile boolean isResting;
    private volatile boolean isClosed;

    /**
     * All methods are for the thread that empties the rings.
     *
     * @param clock the recording's
     * @param switchLag how much too late a switch may be dated. A look from before it does not count, so a wait is looked
     *     at again for this long
     */
    public WaitWatcher(LongSupplier clock, boolean readsKernel, long switchLag) {
        this.switchLag = switchLag;
        this.clock = clock;
        this.readsKernel = readsKernel;
        thread = Thread.ofPlatform().name("pugmark-waits").daemon().start(this::run);
    }

    /** A thread has blocked, or is new and may have. */
    public void mayWait(int pid, int tid) {
        WatchedThread watched = threads.get(tid);
        if (watched == null) {
            if (tid <= 0 || pid == ownPid) {
                return;
            }
            watched = new WatchedThread(pid, tid);
            threads.put(tid, watched);
        }
        if (watched.activeNanos != drainNanos) {
            watched.activeNanos = drainNanos;
            queue(watched);
        }
    }

    public void exited(int tid) {
        WatchedThread gone = threads.remove(tid);
        if (gone != null) {
            gone.hasExited = true;
        }
    }

    /** For when what was seen no longer counts: records have been lost, or a new file begins. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // No other thread writes it.
    public void lookAgain() {
        for (WatchedThread watched : threads.values()) {
            watched.looksAsked++;
            queue(watched);
        }
    }

    /** The looks since the last call, as records, and then {@code more}. The buffer is valid until the next. */
    public ByteBuffer takeLooks(byte[] more) {
        drainNanos = System.nanoTime();
        int size = bytesWaiting.get();
        if (size + more.length > taken.capacity()) {
            taken = ByteBuffer.allocateDirect(2 * size).order(taken.order());
        }
        taken.clear();
        while (taken.position() < size) {
            taken.put(looks.remove());
        }
        bytesWaiting.addAndGet(-size);
        return taken.put(more).flip();
    }

    /** The processes that this user has no right to look into. */
    public Set<Integer> unreadable() {
        return unreadable;
    }

    @Override
    public void close() {
        isClosed = true;
        LockSupport.unpark(thread);
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void queue(WatchedThread watched) {
        if (watched.isQueued.compareAndSet(false, true)) {
            woken.add(watched);
            if (isResting) {
                LockSupport.unpark(thread);
            }
        }
    }

    private void run() {
        ArrayDeque<WatchedThread> visited = new ArrayDeque<>();
        Looker.warmUp(readsKernel);
        try (Looker looker = new Looker(clock, readsKernel, switchLag > 0)) {
            while (!isClosed) {
                for (int left = Math.min(VISITS_AT_A_TIME, visited.size()); left > 0; left--) {
                    visit(visited.remove(), looker, visited);
                }
                for (int left = VISITS_AT_A_TIME; left > 0 && !woken.isEmpty(); left--) {
                    WatchedThread next = woken.remove();
                    next.lastVisit = System.nanoTime() - MEAN_INTERVAL;
                    visit(next, looker, visited);
                }
                isResting = visited.isEmpty();
                // At random, so as not to beat with the program's own rhythm.
                LockSupport.parkNanos(
                        isResting && woken.isEmpty()
                                ? LINGER_NANOS
                                : ThreadLocalRandom.current().nextLong(MEAN_INTERVAL / 2, 3 * MEAN_INTERVAL / 2));
                isResting = false;
            }
        } finally {
            visited.forEach(WatchedThread::closeFiles);
        }
    }

    /** Adds the thread to {@code visited} if it is to be visited again. */
    private void visit(WatchedThread watched, Looker looker, ArrayDeque<WatchedThread> visited) {
        long heard = watched.activeNanos;
        int asked = watched.looksAsked;
        long now = System.nanoTime();
        long interval = now - watched.lastVisit;
        watched.lastVisit = now;
        boolean staysOn;
        try {
            boolean isSameWait = looker.isAsSeen(watched);
            watched.firstLook = isSameWait ? watched.firstLook : now;
            boolean isAsSeen = isSameWait
                    && asked == watched.looksAnswered
                    && (switchLag == 0 || watched.lastLook - Math.max(watched.firstLook, heard) > switchLag);
            byte[] look = isAsSeen || bytesWaiting.get() > MOST_BYTES_WAITING ? null : looker.lookAt(watched, interval);
            if (look != null) {
                watched.looksAnswered = asked;
                watched.lastLook = now;
                looks.add(look);
                bytesWaiting.addAndGet(look.length);
            }
            boolean lingers = now - heard < LINGER_NANOS;
            // Among many, one that has been seen makes room for the others. One that only runs is left until it blocks.
            staysOn = !watched.hasExited
                    && (isAsSeen ? lingers && visited.size() <= VISITS_AT_A_TIME : lingers || !watched.wasRunnable);
        } catch (IOException e) {
            if (e instanceof AccessDeniedException || "Operation not permitted".equals(e.getMessage())) {
                noteUnreadable(watched);
            }
            staysOn = false;
        }
        if (staysOn) {
            visited.add(watched);
            return;
        }
        watched.closeFiles();
        watched.isQueued.set(false);
        if ((watched.activeNanos != heard || watched.looksAsked != asked) && !watched.hasExited) {
            queue(watched);
        }
    }

    /** A process that is ending has given up its memory, and is then nobody's. */
    private void noteUnreadable(WatchedThread watched) {
        if (KernelFiles.text(watched.folder + "/status").contains("VmSize")) {
            unreadable.add(watched.pid);
        }
    }
}
