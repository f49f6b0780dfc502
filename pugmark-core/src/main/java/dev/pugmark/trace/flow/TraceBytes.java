package dev.pugmark.trace.flow;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.MappedFile;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** An unbroken stretch of a trace, which may lie in many pieces. Safe for use by many threads once it is built. */
public final class TraceBytes {
    private static final int PIECE = 1 << 30;

    private final List<Bytes> pieces = new ArrayList<>();
    private final LongArrayList starts = new LongArrayList();
    private final long origin;
    private long size;

    /** {@code origin} is the offset of its first byte in the whole stream. */
    public TraceBytes(long origin) {
        this.origin = origin;
    }

    public static TraceBytes of(MappedFile file) {
        TraceBytes whole = new TraceBytes(0);
        whole.append(file);
        return whole;
    }

    public void append(MappedFile file) {
        for (long at = 0; at < file.size(); at += PIECE) {
            append(file.slice(at, Math.min(PIECE, file.size() - at), ByteOrder.LITTLE_ENDIAN));
        }
    }

    public void append(Bytes piece) {
        if (piece.length() > 0) {
            pieces.add(piece);
            starts.add(size);
            size += piece.length();
        }
    }

    public long origin() {
        return origin;
    }

    public long size() {
        return size;
    }

    public void copyTo(long from, byte[] target, int count) {
        int found = Arrays.binarySearch(starts.elements(), 0, starts.size(), from);
        int index = found >= 0 ? found : -found - 2;
        for (int done = 0; done < count; index++) {
            Bytes piece = pieces.get(index);
            int at = (int) (from + done - starts.getLong(index));
            int part = Math.min(count - done, piece.length() - at);
            piece.copyTo(at, target, done, part);
            done += part;
        }
    }
}
