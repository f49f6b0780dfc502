package dev.pugmark.recording.perfdata;

import dev.pugmark.base.bytes.Bytes;

/**
 * A moving window on a sequence of records. Bytes that were once in a window stay valid for as long as someone holds
 * that window, so records are never copied.
 */
abstract class ByteSource {
    Bytes window = Bytes.EMPTY;
    /** The unread part of the window is {@code [position, limit)}. */
    int position;

    int limit;

    /** Tries to make {@code count} unread bytes available in one window; false if there are not that many. */
    final boolean ensure(int count) {
        return limit - position >= count || refill(count);
    }

    abstract boolean refill(int count);

    /** Says that older windows will soon be dropped. */
    void roundFinished() {}

    /** Whether more input is at hand, so that reading will not wait. */
    boolean isReady() {
        return true;
    }

    final long offset() {
        return window.base() + position;
    }
}
