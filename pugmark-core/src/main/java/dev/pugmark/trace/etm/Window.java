package dev.pugmark.trace.etm;

import java.util.Arrays;

/** A part of a stream's bytes that slides along with a reader. A packet can be read from it without checks. */
final class Window {
    /** No packet is longer. Past the end of the stream, this many zeros can be read. */
    static final int MARGIN = 64;

    private static final int IGNORE = 0x70;

    final byte[] bytes;
    int at;
    /** From here on, {@link #slide} must be called before a packet is read. */
    int safeEnd;

    private final StreamBytes stream;
    private final int syncSize;
    private long base;
    private int end;
    private boolean skippedTrace;

    Window(StreamBytes stream, long start, int size, int syncSize) {
        this.syncSize = syncSize;
        this.stream = stream;
        bytes = new byte[(int) Math.min(size, stream.size() + MARGIN + 1) + MARGIN];
        load(start);
    }

    long position() {
        return base + at;
    }

    int u8() {
        return bytes[at++] & 0xff;
    }

    int peek() {
        return bytes[at] & 0xff;
    }

    /** Whether the last read went past the end of the stream. */
    boolean isOverrun() {
        return at > end;
    }

    /** False at the end of the stream. */
    boolean slide() {
        if (base + end < stream.size()) {
            load(position());
        }
        return at < end;
    }

    void seek(long position) {
        if (position >= base && position <= base + end) {
            at = (int) (position - base);
        } else {
            load(position);
        }
    }

    /** Moves to the next A-sync. False, and at the end, if there is none. */
    boolean findSync() {
        skippedTrace = false;
        for (long zeros = 0; at < safeEnd || slide(); ) {
            int next = u8();
            if (next == 0x80 && zeros >= syncSize - 1) {
                seek(position() - syncSize);
                return true;
            }
            zeros = next == 0 ? zeros + 1 : 0;
            skippedTrace |= next != 0 && next != IGNORE;
        }
        return false;
    }

    /** Whether the last search passed over more than padding. */
    boolean skippedTrace() {
        return skippedTrace;
    }

    private void load(long position) {
        base = Math.min(position, stream.size());
        at = 0;
        end = (int) Math.min(bytes.length - MARGIN, stream.size() - base);
        if (end > 0) {
            stream.copyTo(base, bytes, end);
        }
        Arrays.fill(bytes, end, end + MARGIN, (byte) 0);
        safeEnd = end - MARGIN;
    }
}
