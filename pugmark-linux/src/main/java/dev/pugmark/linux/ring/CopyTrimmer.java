package dev.pugmark.linux.ring;

import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleType;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.TreeSet;

/**
 * Leaves the unused room of stack copies behind in the ring. A sample has room for the deepest stack, and most use a tenth of it.
 */
public final class CopyTrimmer {
    public static final CopyTrimmer NONE = new CopyTrimmer(List.of());

    /** The fields that the kernel puts before the copy. With no others, a sample ends in the size that was used. */
    private static final long UP_TO_THE_COPY = (SampleType.STACK_USER << 1) - 1 | SampleType.IDENTIFIER;

    /** The events' rooms, the largest first. None if some samples must be left as they are. */
    private final int[] rooms;

    /** For all the events of the rings. */
    public CopyTrimmer(List<EventAttr> events) {
        TreeSet<Integer> sizes = new TreeSet<>();
        boolean allFit = true;
        for (EventAttr attr : events) {
            if (attr.samples(SampleType.STACK_USER)) {
                sizes.add((int) attr.get(AttrField.SAMPLE_STACK_USER));
                allFit &= (attr.sampleType() & ~UP_TO_THE_COPY) == 0;
            }
        }
        rooms = allFit ? sizes.descendingSet().stream().mapToInt(size -> size).toArray() : new int[0];
    }

    /** Copies the records between two positions of a ring to the start of {@code target}, and gives their new length. */
    int copy(ByteBuffer ring, long from, long to, ByteBuffer target) {
        int mask = ring.capacity() - 1;
        int out = 0;
        long copied = from;
        for (long at = from; rooms.length > 0 && at < to; ) {
            int size = ring.getChar((int) (at + 6) & mask);
            int room = roomOf(ring, at, size);
            if (room != 0) {
                long copyAt = at + size - Long.BYTES - room;
                long used = ring.getLong((int) (copyAt + room) & mask);
                // A copy of no bytes would have another layout.
                int kept = Math.clamp((used + 7) & -8, Long.BYTES, room);
                out = append(ring, copied, copyAt + kept, target, out) + Long.BYTES;
                int newSize = size - (room - kept);
                target.putChar(out - newSize + 6, (char) newSize)
                        .putLong(out - kept - 2 * Long.BYTES, kept)
                        .putLong(out - Long.BYTES, used);
                copied = at + size;
            }
            // Whoever reads the copy reports a record without a size.
            at = size == 0 ? to : at + size;
        }
        return append(ring, copied, to, target, out);
    }

    /** 0 if the record has no copy. */
    private int roomOf(ByteBuffer ring, long at, int size) {
        int mask = ring.capacity() - 1;
        for (int room : rooms) {
            int copy = size - Long.BYTES - room;
            if (copy > RecordType.HEADER_SIZE
                    && ring.getInt((int) at & mask) == RecordType.SAMPLE
                    && ring.getLong((int) (at + copy - Long.BYTES) & mask) == room) {
                return room;
            }
        }
        return 0;
    }

    private static int append(ByteBuffer ring, long from, long to, ByteBuffer target, int at) {
        int start = (int) from & (ring.capacity() - 1);
        int length = (int) (to - from);
        int first = Math.min(length, ring.capacity() - start);
        target.put(at, ring, start, first).put(at + first, ring, 0, length - first);
        return at + length;
    }
}
