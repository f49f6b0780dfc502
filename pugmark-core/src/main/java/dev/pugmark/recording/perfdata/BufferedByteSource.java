package dev.pugmark.recording.perfdata;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.TemporaryFiles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.util.ArrayDeque;

/** Bytes that arrive in sequence, from a pipe or a decompressor, gathered in chunks outside the heap. */
abstract class BufferedByteSource extends ByteSource {
    private static final int FIRST_CHUNK_SIZE = 1 << 17;
    private static final int CHUNK_SIZE = 1 << 20;
    private static final int SPILLED_CHUNK_SIZE = 1 << 24;
    /** Records wait in their chunks until a round ends. With no rounds that is all of them, so the rest go to disk. */
    private static final long MEMORY_FOR_A_ROUND = 24L << 20;

    /** The sorter gives a record out when the round after its own has ended. One more is a margin. */
    private static final int ROUNDS_IN_USE = 3;

    private static final int MOST_SPENT = 32;

    private record Spent(ByteBuffer chunk, long round) {}

    /** See {@link Input#reusingMemory}. */
    boolean reusesChunks;

    private final ArrayDeque<Spent> spent = new ArrayDeque<>();
    private long rounds;
    /** What comes before the first round may be of the header, which is kept. */
    private boolean mayHoldHeader;

    private ByteBuffer chunk = ByteBuffer.allocateDirect(0);
    private long allocatedInRound;

    BufferedByteSource(String origin, long base, ByteOrder order) {
        window = Bytes.of(chunk, order, origin, base);
    }

    /** Appends some bytes to {@code room}, advancing its position; false if there are no more for now. */
    abstract boolean produce(ByteBuffer room);

    @Override
    final boolean refill(int count) {
        while (limit - position < count) {
            if (!chunk.hasRemaining()) {
                startChunk(count);
            }
            if (!produce(chunk)) {
                return false;
            }
            limit = chunk.position();
        }
        return true;
    }

    @Override
    final void roundFinished() {
        allocatedInRound = 0;
        rounds++;
    }

    private void startChunk(int wanted) {
        int unread = limit - position;
        // Growing by what has really arrived keeps a false length from causing a large allocation.
        int size = (int) Math.max(chunk.capacity() == 0 ? FIRST_CHUNK_SIZE : CHUNK_SIZE, Math.min(wanted, 2L * unread));
        allocatedInRound += size;
        ByteBuffer next =
                allocatedInRound <= MEMORY_FOR_A_ROUND ? inMemory(size) : onDisk(Math.max(size, SPILLED_CHUNK_SIZE));
        next.put(chunk.slice(position, unread));
        window = Bytes.of(next, window.order(), window.origin(), offset());
        if (reusesChunks && !mayHoldHeader && chunk.capacity() == CHUNK_SIZE && spent.size() < MOST_SPENT) {
            spent.add(new Spent(chunk, rounds));
        }
        mayHoldHeader = rounds == 0;
        chunk = next;
        position = 0;
        limit = unread;
    }

    private ByteBuffer inMemory(int size) {
        return size == CHUNK_SIZE && !spent.isEmpty() && rounds - spent.element().round >= ROUNDS_IN_USE
                ? spent.remove().chunk.clear()
                : ByteBuffer.allocateDirect(size);
    }

    private ByteBuffer onDisk(int size) {
        try (FileChannel file = TemporaryFiles.open()) {
            // Written, not just sized: a full disk must fail here, and not as a fault in the mapping.
            TemporaryFiles.requireRoom();
            ByteBuffer zeros = ByteBuffer.allocate(1 << 16);
            while (file.position() < size) {
                file.write(zeros.clear());
            }
            return file.map(FileChannel.MapMode.READ_WRITE, 0, size);
        } catch (IOException e) {
            throw TemporaryFiles.failure(window.origin(), e);
        }
    }
}
