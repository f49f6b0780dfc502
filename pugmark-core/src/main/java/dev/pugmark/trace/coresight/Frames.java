package dev.pugmark.trace.coresight;

import dev.pugmark.trace.etm.StreamBytes;
import dev.pugmark.trace.flow.TraceBytes;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Takes apart what CoreSight's formatter has put together: frames of 16 bytes that carry the streams of several sources,
 * told apart by trace id. One pass notes where each stream's bytes are; they are picked out only when they are read.
 */
final class Frames {
    private static final int FRAME = 16;
    private static final int PIECE = 4096;
    private static final int FRAME_SYNC = 0x7fffffff;
    private static final int IDS = 128;
    /** Of the bytes before the first id. Like 0 and those from 0x70 on, it is no source's. */
    private static final int NO_ID = 0x7f;

    /** Frames in a row, of which the first goes on with the stream {@code firstId}. */
    private record Piece(long start, int length, int firstId) {}

    /** One source's bytes between two barriers. */
    static final class Stream implements StreamBytes {
        final int id;
        /** Whether the driver has marked that trace was lost before it. */
        final boolean followsBarrier;

        private final TraceBytes frames;
        private final List<Piece> pieces = new ArrayList<>();
        private final LongArrayList starts = new LongArrayList();
        private long size;

        private Stream(int id, boolean followsBarrier, TraceBytes frames) {
            this.id = id;
            this.followsBarrier = followsBarrier;
            this.frames = frames;
        }

        @Override
        public long size() {
            return size;
        }

        @Override
        public void copyTo(long from, byte[] target, int count) {
            int found = Arrays.binarySearch(starts.elements(), 0, starts.size(), from);
            int index = found >= 0 ? found : -found - 2;
            byte[] buffer = new byte[pieces.size() == 1 ? pieces.getFirst().length : PIECE];
            for (int done = 0; done < count; index++) {
                Piece piece = pieces.get(index);
                frames.copyTo(piece.start, buffer, piece.length);
                int skipped = (int) (from + done - starts.getLong(index));
                int part = Math.min(count - done, extract(buffer, piece, id) - skipped);
                System.arraycopy(buffer, skipped, target, done, part);
                done += part;
            }
        }
    }

    private final TraceBytes frames;
    private final List<Stream> streams = new ArrayList<>();
    private final @Nullable Stream[] open = new Stream[IDS];
    private final int[] counts = new int[IDS];
    private int id = NO_ID;
    private boolean hasPassedBarrier;

    private Frames(TraceBytes frames) {
        this.frames = frames;
    }

    /** In the order in which they begin. A barrier ends all streams, so one id can have several. */
    static List<Stream> split(TraceBytes frames) {
        Frames formatter = new Frames(frames);
        byte[] buffer = new byte[(int) Math.min(PIECE, frames.size())];
        for (long at = 0; frames.size() - at >= FRAME; ) {
            int length = (int) Math.min(PIECE, frames.size() - at) & -FRAME;
            frames.copyTo(at, buffer, length);
            at += formatter.index(buffer, length, at);
        }
        return formatter.streams;
    }

    /** Returns how many bytes it has dealt with. */
    private int index(byte[] buffer, int length, long start) {
        int syncs = 0;
        while (syncs < 4 && intAt(buffer, 4 * syncs) == FRAME_SYNC) {
            syncs++;
        }
        if (syncs == 4) {
            Arrays.fill(open, null);
            id = NO_ID;
            hasPassedBarrier = true;
        }
        if (syncs > 0) {
            return 4 * syncs;
        }
        int firstId = id;
        int at = 0;
        while (at < length && countFrame(buffer, at)) {
            at += FRAME;
        }
        Piece piece = new Piece(start, at, firstId);
        for (int source = 1; source < 0x70; source++) {
            if (counts[source] != 0) {
                append(source, piece);
            }
        }
        Arrays.fill(counts, 0);
        return at;
    }

    private void append(int source, Piece piece) {
        Stream stream = open[source];
        if (stream == null) {
            stream = new Stream(source, hasPassedBarrier, frames);
            open[source] = stream;
            streams.add(stream);
        }
        stream.pieces.add(piece);
        stream.starts.add(stream.size);
        stream.size += counts[source];
    }

    /** False if it is no frame, but a synchronisation. */
    private boolean countFrame(byte[] frame, int at) {
        if (!hasId(frame, at)) {
            counts[id] += FRAME - 1;
            return true;
        } else if (intAt(frame, at) == FRAME_SYNC) {
            return false;
        }
        for (int pair = 0; pair < 8; pair++) {
            int even = frame[at + 2 * pair] & 0xff;
            int odd = pair < 7 ? 1 : 0;
            if ((even & 1) == 0) {
                counts[id] += 1 + odd;
            } else {
                counts[isDelayed(frame[at + FRAME - 1], pair) ? id : even >> 1] += odd;
                id = even >> 1;
            }
        }
        return true;
    }

    /** Moves the bytes of one id to the front of the buffer, and returns their number. */
    private static int extract(byte[] buffer, Piece piece, int wanted) {
        int id = piece.firstId;
        int count = 0;
        for (int at = 0; at < piece.length; at += FRAME) {
            if (!hasId(buffer, at)) {
                if (id == wanted) {
                    moveData(buffer, at, count);
                    count += FRAME - 1;
                }
                continue;
            }
            int flags = buffer[at + FRAME - 1];
            for (int pair = 0; pair < 8; pair++) {
                int even = buffer[at + 2 * pair] & 0xff;
                byte odd = buffer[at + 2 * pair + 1];
                int oddId = (even & 1) == 0 || isDelayed(flags, pair) ? id : even >> 1;
                if ((even & 1) != 0) {
                    id = even >> 1;
                } else if (id == wanted) {
                    buffer[count++] = (byte) (even | (flags >> pair & 1));
                }
                if (pair < 7 && oddId == wanted) {
                    buffer[count++] = odd;
                }
            }
        }
        return count;
    }

    /**
     * Of a frame that has no id. This and {@link #hasId} have no loop and no VarHandle, because those are slow until the
     * optimising compiler has seen them, and by then much of a trace is read.
     */
    private static void moveData(byte[] buffer, int at, int to) {
        int flags = buffer[at + FRAME - 1];
        buffer[at] |= (byte) (flags & 1);
        buffer[at + 2] |= (byte) (flags >> 1 & 1);
        buffer[at + 4] |= (byte) (flags >> 2 & 1);
        buffer[at + 6] |= (byte) (flags >> 3 & 1);
        buffer[at + 8] |= (byte) (flags >> 4 & 1);
        buffer[at + 10] |= (byte) (flags >> 5 & 1);
        buffer[at + 12] |= (byte) (flags >> 6 & 1);
        buffer[at + 14] |= (byte) (flags >> 7 & 1);
        System.arraycopy(buffer, at, buffer, to, FRAME - 1);
    }

    /** An even byte is an id if its lowest bit is set. If it is data, that bit of it is among the flags. */
    private static boolean hasId(byte[] frame, int at) {
        int low = frame[at] | frame[at + 2] | frame[at + 4] | frame[at + 6];
        int high = frame[at + 8] | frame[at + 10] | frame[at + 12] | frame[at + 14];
        return ((low | high) & 1) != 0;
    }

    /** Whether the byte after an id still belongs to the stream before. */
    private static boolean isDelayed(int flags, int pair) {
        return (flags >> pair & 1) != 0;
    }

    private static int intAt(byte[] bytes, int at) {
        return (bytes[at] & 0xff) | (bytes[at + 1] & 0xff) << 8 | (bytes[at + 2] & 0xff) << 16 | bytes[at + 3] << 24;
    }
}
