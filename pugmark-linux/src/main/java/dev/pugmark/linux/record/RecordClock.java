package dev.pugmark.linux.record;

import dev.pugmark.base.bytes.FileStamp;

/** The recording's clock, as far as one reading at the start and the times of its records show it. */
public final class RecordClock {
    /** It drifts from ours by less than one part in this many. */
    private static final long DRIFT = 1000;

    private long newest;
    private long lag = Long.MAX_VALUE;
    private long measuredAt;

    /** A record with this time has been written by now. */
    void saw(long time) {
        newest = Math.max(newest, time);
        hasReached(time);
    }

    /** Records that are read late would otherwise seem young, and a file that has replaced theirs old enough. */
    void hasReached(long time) {
        long now = System.nanoTime();
        if (time != 0 && (lag == Long.MAX_VALUE || now - time < lagAt(now))) {
            lag = now - time;
            measuredAt = now;
        }
    }

    long newest() {
        return newest;
    }

    /** It is at least this now; 0 if nothing is known yet. */
    long earliestNow() {
        long now = System.nanoTime();
        return lag == Long.MAX_VALUE ? 0 : now - lagAt(now);
    }

    /** The latest moment at which a record can have been written, on the clock of {@link FileStamp}. */
    long latestWallTime(long time) {
        long now = earliestNow();
        return FileStamp.now() - (now == 0 || time == 0 ? 0 : Math.max(0, now - time));
    }

    private long lagAt(long now) {
        return lag + (now - measuredAt) / DRIFT;
    }
}
