package dev.pugmark.sql;

import dev.pugmark.PugmarkException;
import java.util.ArrayDeque;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The rows of one table of one recording. Query engines pull rows and decoders push them, so a scan reads on a thread
 * of its own, a few batches ahead.
 */
public final class Scan implements AutoCloseable {
    private static final int BATCHES_AHEAD = 16;
    private static final long STACK_SIZE = 4 << 20;

    private final ArrayDeque<Rows> ready = new ArrayDeque<>();
    private @Nullable Outcome outcome;
    private @Nullable Throwable failure;
    private volatile boolean isClosed;

    private Scan() {}

    /** {@code columns} are places in {@link Table#columns}; there may be none. */
    public static Scan start(Source source, Table table, int[] columns, SampleSelection selection) {
        return start(source, table, columns, selection, table::read);
    }

    static Scan start(
            Source source, Table table, int[] columns, SampleSelection selection, Function<Reading, Outcome> reader) {
        Scan scan = new Scan();
        Thread.ofPlatform()
                .daemon()
                .name("pugmark-scan")
                .stackSize(STACK_SIZE)
                .start(() -> scan.produce(source, table, columns, selection, reader));
        return scan;
    }

    /** Null at the end, and never empty. Bad input throws a {@link PugmarkException} that names the recording. */
    public synchronized @Nullable Rows next() {
        while (ready.isEmpty() && outcome == null && failure == null) {
            await();
        }
        if (ready.isEmpty() && failure != null) {
            if (failure instanceof Error error) {
                throw error;
            }
            throw (RuntimeException) failure;
        }
        // Waking the producer for each batch would cost more than the batch.
        if (ready.size() == BATCHES_AHEAD / 2) {
            notifyAll();
        }
        return ready.poll();
    }

    /** Null until the recording has been read to its end. */
    public synchronized @Nullable Outcome outcome() {
        return outcome;
    }

    /** Stops the reading, without waiting for it. */
    @Override
    public synchronized void close() {
        isClosed = true;
        ready.clear();
        notifyAll();
    }

    private void produce(
            Source source, Table table, int[] columns, SampleSelection selection, Function<Reading, Outcome> reader) {
        try {
            end(reader.apply(new Reading(source, table, columns, selection, this::put, this::checkOpen)), null);
        } catch (PugmarkException e) {
            boolean isNamed = e.getMessage().contains(source.name());
            end(null, isNamed ? e : new PugmarkException(source.name() + ": " + e.getMessage(), e));
        } catch (RuntimeException | Error e) {
            end(null, e);
        }
    }

    private synchronized void put(Rows rows) {
        while (ready.size() >= BATCHES_AHEAD && !isClosed) {
            await();
        }
        checkOpen();
        ready.add(rows);
        if (ready.size() == 1) {
            notifyAll();
        }
    }

    private synchronized void end(@Nullable Outcome result, @Nullable Throwable cause) {
        outcome = result;
        failure = cause;
        notifyAll();
    }

    private void checkOpen() {
        if (isClosed) {
            throw new java.util.concurrent.CancellationException("the scan is closed");
        }
    }

    @SuppressWarnings("WaitNotInLoop") // The callers loop.
    private void await() {
        try {
            wait();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new java.util.concurrent.CancellationException("the scan was interrupted");
        }
    }
}
