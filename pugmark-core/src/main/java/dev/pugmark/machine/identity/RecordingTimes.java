package dev.pugmark.machine.identity;

import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.base.bytes.FileStamp;
import dev.pugmark.base.bytes.Lazy;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.perfdata.Features;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.records.AttrField;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Compares times of files with times in a recording that was made on this machine. Most recordings have no wall clock,
 * so it goes by the latest moment at which a record can have been written: the answer "after" is always right.
 */
public final class RecordingTimes {
    private static final long SECOND = 1_000_000_000;

    /** Times of files lag by up to a tick of the kernel. */
    private static final long TICK = 10_000_000;

    /** perf reads its build ids, and a runtime writes its map, a moment after the last sample. */
    private static final long CLOSING_TIME = 2 * SECOND;

    /** The events' clock is not corrected, so it drifts from the monotonic one: by less than one part in this many. */
    private static final long DRIFT = 1000;

    private final PerfData data;
    private final long firstSample;
    private final long lastSample;
    private final @Nullable Long wallMinusRecorded;
    private final long written;
    private final Lazy<Long> eventClockZero = Lazy.kept(() -> {
        long clock = ThisMachine.eventClock();
        return FileStamp.now() - clock;
    });

    public RecordingTimes(PerfData data) {
        this.data = data;
        Features features = data.header().features();
        firstSample = features.read(Feature.SAMPLE_TIME, Cursor::i64, 0L);
        lastSample = features.read(Feature.SAMPLE_TIME, in -> in.bytes().i64(8), 0L);
        wallMinusRecorded = features.read(
                Feature.CLOCK_DATA, in -> in.bytes().i64(8) - in.bytes().i64(16));
        Path path = data.input().path();
        FileStamp file = path == null ? null : FileStamp.of(path.toString());
        // Archives round a time down to a second, or to two.
        written = file == null ? Long.MAX_VALUE : file.modified() + (file.modified() % SECOND == 0 ? 2 * SECOND : 0);
    }

    /** Whether a file's time is after a recorded one, for which 0 stands for the start. */
    public boolean isAfter(long fileTime, long recorded) {
        long time = recorded != 0 ? recorded : firstSample;
        if (fileTime > written) {
            return true;
        } else if (time == 0) {
            return false;
        } else if (wallMinusRecorded != null) {
            return fileTime > time + wallMinusRecorded;
        }
        return (lastSample >= time && fileTime - TICK > written - (lastSample - time))
                || isAfterByUptime(fileTime, time);
    }

    /** False also where the end is unknown, as in a pipe. */
    public boolean isAfterEnd(long fileTime) {
        return fileTime > written || (lastSample != 0 && isAfter(fileTime - CLOSING_TIME, lastSample));
    }

    public boolean isEndKnown() {
        return lastSample != 0;
    }

    /** Whether "not after" is right too. It may not be for a copy or a pipe, which can be from an earlier boot. */
    public boolean isExact() {
        return wallMinusRecorded != null
                || (lastSample != 0
                        && written != Long.MAX_VALUE
                        && Math.abs(FileStamp.now() - System.nanoTime() + lastSample - written) < CLOSING_TIME);
    }

    /** Recorded times count from the boot. If that was an earlier one, the record is only older than is assumed here. */
    private boolean isAfterByUptime(long fileTime, long time) {
        long uptime = System.nanoTime();
        long boot = FileStamp.now() - uptime;
        List<Event> events = data.header().events().list();
        if (!events.isEmpty() && events.getFirst().attr().is(AttrField.USE_CLOCKID)) {
            return data.header().usesMonotonicClock() && fileTime > boot + time;
        }
        // Asking for the events' own clock takes tens of milliseconds, so only a near thing is worth it.
        return fileTime > boot + time - CLOSING_TIME - uptime / DRIFT && fileTime > eventClockZero.get() + time;
    }
}
