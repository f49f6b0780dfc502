package dev.pugmark.linux.record;

import dev.pugmark.linux.write.RecordedEvent;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleType;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.TreeSet;

/** Cuts the unused room out of stack copies. A sample has room for the deepest stack, and most use a tenth of it. */
final class CopyTrimmer {
    /** The fields that the kernel puts before the copy. With no others, a sample ends in the size that was used. */
    private static final long UP_TO_THE_COPY = (SampleType.STACK_USER << 1) - 1 | SampleType.IDENTIFIER;

    /** The events' rooms, the largest first. None if some samples must be left as they are. */
    private final int[] rooms;

    private ByteBuffer trimmed = ByteBuffer.allocate(0);

    CopyTrimmer(List<RecordedEvent> events) {
        TreeSet<Integer> sizes = new TreeSet<>();
        boolean allFit = true;
        for (RecordedEvent event : events) {
            EventAttr attr = event.attr();
            if (attr.samples(SampleType.STACK_USER)) {
                sizes.add((int) attr.get(AttrField.SAMPLE_STACK_USER));
                allFit &= CallGraph.isUnwoundWhileRecording(attr) && (attr.sampleType() & ~UP_TO_THE_COPY) == 0;
            }
        }
        rooms = allFit ? sizes.descendingSet().stream().mapToInt(size -> size).toArray() : new int[0];
    }

    /** The result is good until the next call. */
    ByteBuffer trim(ByteBuffer records) {
        if (rooms.length == 0) {
            return records;
        } else if (trimmed.capacity() < records.remaining()) {
            trimmed = ByteBuffer.allocate(records.remaining()).order(records.order());
        }
        int out = 0;
        for (int at = records.position(), size; at < records.limit(); at += size) {
            size = records.getChar(at + 6);
            int room = roomOf(records, at, size);
            int copy = size - Long.BYTES - room;
            long used = records.getLong(at + size - Long.BYTES);
            // A copy of no bytes would have another layout.
            int kept = room == 0 ? 0 : Math.clamp((used + 7) & -8, Long.BYTES, room);
            int newSize = size - (room - kept);
            records.get(at, trimmed.array(), out, newSize);
            if (kept < room) {
                trimmed.putChar(out + 6, (char) newSize)
                        .putLong(out + copy - Long.BYTES, kept)
                        .putLong(out + newSize - Long.BYTES, used);
            }
            out += newSize;
        }
        return trimmed.slice(0, out);
    }

    /** 0 if the record has no copy. */
    private int roomOf(ByteBuffer records, int at, int size) {
        for (int room : rooms) {
            int copy = size - Long.BYTES - room;
            if (records.getInt(at) == RecordType.SAMPLE
                    && copy > RecordType.HEADER_SIZE
                    && records.getLong(at + copy - Long.BYTES) == room) {
                return room;
            }
        }
        return 0;
    }
}
