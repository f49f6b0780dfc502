package dev.pugmark.recording.perfdata;

import dev.pugmark.base.bytes.MappedFile;
import java.nio.ByteOrder;

/** A range of a mapped file. */
final class MappedByteSource extends ByteSource {
    private static final int WINDOW_SIZE = 1 << 30;

    private final MappedFile file;
    private final long end;

    MappedByteSource(MappedFile file, long start, long end, ByteOrder order) {
        this.file = file;
        this.end = end;
        window = file.slice(start, 0, order);
    }

    @Override
    boolean refill(int count) {
        window = file.slice(offset(), Math.min(end - offset(), Math.max(count, WINDOW_SIZE)), window.order());
        position = 0;
        limit = window.length();
        return limit >= count;
    }
}
