package dev.pugmark.linux.record;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.bytes.TemporaryFiles;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.util.Queue;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * What the rings gave and the unwinding thread has not yet taken. Adding never waits for that thread: while it reads
 * the tables of a large binary, what outgrows the memory goes to a temporary file.
 */
final class Backlog implements AutoCloseable {
    /** The calls of a {@link dev.pugmark.linux.write.RecordSink}. */
    enum Kind {
        RECORDS,
        TRACE,
        ROUND,
        ACTION,
        END
    }

    /** One call, with its bytes. */
    static final class Item {
        final Kind kind;
        final int length;
        /** Its records came into their ring between these two values of {@link System#nanoTime}. */
        long notBefore;

        long notAfter;
        private @Nullable ByteBuffer bytes;
        private long spilledAt;
        private @Nullable Runnable action;

        private Item(Kind kind, int length) {
            this.kind = kind;
            this.length = length;
        }

        void runAction() {
            requireNonNull(action).run();
        }

        /** In the heap, and good until the next {@link #poll}. */
        ByteBuffer bytes() {
            return requireNonNull(bytes);
        }
    }

    /** Unless someone is in a hurry, the reader is woken this seldom: a wake-up costs as much as several samples do. */
    private static final long GATHERING_NANOS = 100_000_000;

    private static final int SMALLEST_BLOCK = 1 << 20;
    private static final int SPARE_BLOCKS = 8;

    private final Queue<Item> items = new ConcurrentLinkedQueue<>();

    /** Items share blocks, which are used again. Otherwise every sample's copy would be garbage for the collector. */
    private final Queue<byte[]> spareBlocks = new ArrayBlockingQueue<>(SPARE_BLOCKS);

    private ByteBuffer filling = ByteBuffer.allocate(0);
    private byte @Nullable [] reading;
    private volatile @Nullable Thread reader;
    private long lastWaking = System.nanoTime() - GATHERING_NANOS;
    private final long memoryLimit;
    private final AtomicLong inMemory = new AtomicLong();
    private final AtomicInteger spilledItems = new AtomicInteger();
    private volatile @Nullable FileChannel spill;
    private long spillEnd;
    /** The events start a moment before the first file does. */
    private long thisDrain = System.nanoTime() - TimeUnit.SECONDS.toNanos(1);

    private long lastDrain = thisDrain;

    Backlog(long memoryLimit) {
        this.memoryLimit = memoryLimit;
    }

    /** The rings are about to be emptied. */
    void beginDrain() {
        lastDrain = thisDrain;
        thisDrain = System.nanoTime();
    }

    /** Wakes the reader if that is due. */
    void endDrain(boolean isUrgent) {
        if (!items.isEmpty() && (isUrgent || thisDrain - lastWaking >= GATHERING_NANOS)) {
            lastWaking = thisDrain;
            LockSupport.unpark(reader);
        }
    }

    void add(Runnable action) {
        Item item = new Item(Kind.ACTION, 0);
        item.action = action;
        items.add(item);
    }

    void add(Kind kind) {
        items.add(new Item(kind, 0));
    }

    void add(Kind kind, ByteBuffer content) {
        Item item = new Item(kind, content.remaining());
        item.notBefore = lastDrain;
        item.notAfter = System.nanoTime();
        if (inMemory.get() + item.length <= memoryLimit) {
            inMemory.addAndGet(item.length);
            item.bytes = room(item.length).put(0, content, content.position(), item.length);
        } else {
            spill(item, content.slice());
        }
        items.add(item);
    }

    private ByteBuffer room(int length) {
        if (filling.remaining() < length) {
            byte[] spare = spareBlocks.poll();
            filling = ByteBuffer.wrap(
                    spare != null && spare.length >= length
                            ? spare
                            : new byte[Math.ceilDiv(length, SMALLEST_BLOCK) * SMALLEST_BLOCK]);
        }
        int at = filling.position();
        return filling.position(at + length).slice(at, length).order(ByteOrder.nativeOrder());
    }

    boolean isEmpty() {
        return items.isEmpty();
    }

    /** Null if nothing came in time. */
    @SuppressWarnings({"ReferenceEquality", "ByteBufferBackingArray"}) // A block is known by its identity.
    @Nullable
    Item poll(long millis) {
        reader = Thread.currentThread();
        long start = System.nanoTime();
        long nanos = TimeUnit.MILLISECONDS.toNanos(millis);
        for (long left = nanos; left > 0 && items.isEmpty(); left = nanos - (System.nanoTime() - start)) {
            LockSupport.parkNanos(left);
        }
        Item item = items.poll();
        if (item != null && item.bytes != null) {
            inMemory.addAndGet(-item.length);
            if (reading != null && reading != item.bytes.array()) {
                spareBlocks.offer(reading);
            }
            reading = item.bytes.array();
        } else if (item != null) {
            item.bytes = item.length == 0 ? ByteBuffer.allocate(0) : readBack(item);
        }
        return item;
    }

    @Override
    public void close() {
        items.clear();
        FileChannel file = spill;
        try {
            if (file != null) {
                file.close();
            }
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private void spill(Item item, ByteBuffer content) {
        try {
            FileChannel file = spill;
            if (file == null) {
                file = TemporaryFiles.open();
                spill = file;
            }
            item.spilledAt = spilledItems.getAndIncrement() == 0 ? 0 : spillEnd;
            spillEnd = item.spilledAt + item.length;
            while (content.hasRemaining()) {
                file.write(content, item.spilledAt + content.position());
            }
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private ByteBuffer readBack(Item item) {
        ByteBuffer content = ByteBuffer.allocate(item.length);
        try {
            while (content.hasRemaining()) {
                if (requireNonNull(spill).read(content, item.spilledAt + content.position()) < 0) {
                    throw new EOFException("the file was cut short");
                }
            }
        } catch (IOException e) {
            throw failure(e);
        }
        spilledItems.decrementAndGet();
        return content.flip().order(ByteOrder.nativeOrder());
    }

    private static PugmarkException failure(IOException cause) {
        return new PugmarkException(
                "samples come faster than they are unwound, and a temporary file cannot hold them: "
                        + Failures.reason(cause) + "; sample less often (-F), or set TMPDIR to a folder with room",
                cause);
    }
}
