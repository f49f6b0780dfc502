package dev.pugmark.linux.record;

import dev.pugmark.linux.write.RecordedEvent;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleType;
import java.nio.ByteBuffer;
import java.util.List;

/** Cuts the unused room out of stack copies. A sample has room for the deepest stack, and most use a tenth of it. */
final class CopyTrimmer {
    /** The fields that the kernel puts before the copy. With no others, a sample ends in the size that was used. */
    private static final long UP_TO_THE_COPY = (SampleType.STACK_USER << 1) - 1 | SampleType.IDENTIFIER;

    /** 0 if the events' samples differ, and so are left as they are. */
    private final int room;

    private ByteBuffer trimmed = ByteBuffer.allocate(0);

    CopyTrimmer(List<RecordedEvent> events) {
        long common = -1;
        for (RecordedEvent event : events) {
            EventAttr attr = event.attr();
            if (attr.samples(SampleType.STACK_USER)) {
                long size = attr.get(AttrField.SAMPLE_STACK_USER);
                boolean fits = CallGraph.isUnwoundWhileRecording(attr) && (attr.sampleType() & ~UP_TO_THE_COPY) == 0;
                common = fits && (common == -1 || common == size) ? size : 0;
            }
        }
        room = (int) Math.max(0, common);
    }

    /** The result is good until the next call. */
    ByteBuffer trim(ByteBuffer records) {
        if (room == 0) {
            return records;
        } else if (trimmed.capacity() < records.remaining()) {
            trimmed = ByteBuffer.allocate(records.remaining()).order(records.order());
        }
        int out = 0;
        for (int at = records.position(), size; at < records.limit(); at += size) {
            size = records.getChar(at + 6);
            int copy = size - Long.BYTES - room;
            boolean hasCopy = records.getInt(at) == RecordType.SAMPLE
                    && copy > RecordType.HEADER_SIZE
                    && records.getLong(at + copy - Long.BYTES) == room;
            long used = hasCopy ? records.getLong(at + size - Long.BYTES) : room;
            // A copy of no bytes would have another layout.
            int kept = Math.clamp((used + 7) & -8, Long.BYTES, room);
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
}
