package dev.pugmark.trace.flow;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A piece of one stream's flow, as a decoder writes it: executed blocks, and the marks between them. Reusable. */
public final class FlowBatch {
    /** As a target: the block did not branch. */
    public static final long NOT_TAKEN = 0;
    /** As a target: the block branched, and the trace does not say where. */
    public static final long UNKNOWN = -1;

    private static final int FULL = 4096;

    Block[] blocks = new Block[FULL + 256];
    long[] targets = new long[FULL + 256];
    int size;
    long instructions;

    Entry[] marks = new Entry[16];
    int markCount;

    /** A mark that stands before the block of number {@code position}. */
    static final class Entry {
        Mark kind = Mark.TIME;
        int position;
        long instructionsBefore;
        long first;
        long second;

        @Nullable
        Object detail;
    }

    /** A decoder stops at the next convenient point; the batch grows until then. */
    public boolean isFull() {
        return size + markCount >= FULL;
    }

    public void clear() {
        size = 0;
        instructions = 0;
        markCount = 0;
    }

    public void add(Block block, long target) {
        int at = size;
        if (at == blocks.length) {
            grow();
        }
        blocks[at] = block;
        targets[at] = target;
        size = at + 1;
        instructions += block.count;
    }

    /** Adds {@code count} blocks of {@code instructionCount} in all, without looking into them. The last goes to {@code lastTarget}. */
    public void add(Block[] some, long[] theirTargets, int from, int count, int instructionCount, long lastTarget) {
        if (size + count > blocks.length) {
            grow();
        }
        for (int i = 0; i < count; i++) {
            blocks[size + i] = some[from + i];
            targets[size + i] = theirTargets[from + i];
        }
        size += count;
        targets[size - 1] = lastTarget;
        instructions += instructionCount;
    }

    /** For {@link Trace.Depth#COUNT}: instructions that ran, of which {@code some} holds any. */
    public void addCount(Block some, long count) {
        if (!endsWithBlock()) {
            add(some, NOT_TAKEN);
            instructions -= some.count;
        }
        instructions += count;
    }

    /** Says where the last block went, once that is known. */
    public void amendTarget(long target) {
        if (size > 0) {
            targets[size - 1] = target;
        }
    }

    /** The number of the mark that was written last. */
    public int lastMark() {
        return markCount - 1;
    }

    public void amendMark(int number, Mark kind, long second) {
        marks[number].kind = kind;
        marks[number].second = second;
    }

    /** A {@link Mark#TIME} from a trace that tells the time of a block after the block. */
    public void stampLastBlock(long time, long cycles) {
        boolean endsWithBlock = endsWithBlock();
        mark(Mark.TIME, time, cycles, null);
        if (endsWithBlock) {
            marks[markCount - 1].position--;
            marks[markCount - 1].instructionsBefore -= blocks[size - 1].count;
        }
    }

    /** Whether a decoder must stop even where that is not convenient. */
    public boolean isOverfull() {
        return size + markCount >= 16 * FULL;
    }

    private boolean endsWithBlock() {
        return size > 0 && (markCount == 0 || marks[markCount - 1].position < size);
    }

    public void mark(Mark kind, long first, long second, @Nullable Object detail) {
        if (markCount == marks.length) {
            marks = Arrays.copyOf(marks, markCount * 2);
        }
        if (marks[markCount] == null) {
            marks[markCount] = new Entry();
        }
        Entry entry = marks[markCount++];
        entry.kind = kind;
        entry.position = size;
        entry.instructionsBefore = instructions;
        entry.first = first;
        entry.second = second;
        entry.detail = detail;
    }

    private void grow() {
        blocks = Arrays.copyOf(blocks, size * 2);
        targets = Arrays.copyOf(targets, size * 2);
    }
}
