package dev.pugmark.recording.perfdata;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.HeapLimit;
import dev.pugmark.recording.records.RecordType;
import java.nio.ByteBuffer;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Puts the kernel's records in time order. They come as long ordered runs, one for each visit to a ring, so only the
 * runs are kept and merged: memory grows with their number, not with the number of records. Equal times keep the order
 * of the file. Records without a time, and those of tools, pass straight through.
 */
public final class RecordSorter {
    private final RecordReader reader;
    private final Events events;
    private final WaitNotes waits;

    private final RawRecord merged = new RawRecord();
    private final PriorityQueue<Run> waiting = new PriorityQueue<>();

    private RawRecord current = merged;
    private long time;
    /** The run that the next record of the file may extend. */
    private @Nullable Run growing;
    /** The run being given out; it is out of the queue while it stays the earliest. */
    private @Nullable Run draining;

    private boolean trustRounds;
    private @Nullable MadeRecords made;
    private @Nullable Event madeFor;
    private long runCount;
    private long latest;
    private long latestBeforeRound;
    private long safeUntil = -1;
    private boolean ended;

    RecordSorter(RecordReader reader, Header header, boolean trustRounds) {
        waits = header.notes().waits();
        this.reader = reader;
        events = header.events();
        this.trustRounds = trustRounds;
    }

    public RawRecord record() {
        return current;
    }

    /** The time of the record; 0 if it has none. */
    public long time() {
        return time;
    }

    /** False if {@link #next} may have to wait for a pipe. */
    public boolean isReady() {
        return draining != null || (!waiting.isEmpty() && waiting.element().time <= safeUntil) || reader.isReady();
    }

    /** The event of a sample that was given to {@link #insert} or was inside a note; null for the file's own records. */
    public @Nullable Event madeFor() {
        return current == merged ? madeFor : null;
    }

    /** Holds all records until the end, since {@link #insert} can bring older ones than the rounds allow. */
    public void expectLateRecords() {
        trustRounds = false;
    }

    /** Adds a sample that a decoder made. One without a time comes after all others. */
    public void insert(ByteBuffer sample, Event event) {
        made = made == null ? new MadeRecords(sample.order()) : made;
        made.add(sample, merged);
        enqueue(merged, orderOf(merged, event), event);
    }

    public boolean next() {
        if (takeEarliest()) {
            return true;
        }
        safeUntil = -1;
        while (!ended && reader.next()) {
            RawRecord record = reader.record();
            long recordTime = RecordType.isKernel(record.type) ? timeOf(record) : 0;
            if (recordTime > 0) {
                enqueue(record, recordTime, null);
                continue;
            }
            Event inside = waits.eventInside(record);
            if (inside != null) {
                merged.pointAt(record.bytes, record.at + WaitNotes.CONTENT);
                enqueue(merged, orderOf(merged, inside), inside);
                growing = null;
                continue;
            }
            if (record.type == RecordType.FINISHED_ROUND && trustRounds) {
                // Every ring was emptied once more since the round before, so nothing older than that can follow.
                safeUntil = latestBeforeRound;
                latestBeforeRound = latest;
                growing = null;
            }
            current = record;
            time = 0;
            return true;
        }
        ended = true;
        safeUntil = Long.MAX_VALUE;
        return takeEarliest();
    }

    private void enqueue(RawRecord record, long recordTime, @Nullable Event event) {
        Run run = growing;
        if (run == null || run.bytes != record.bytes || run.end != record.at || recordTime < run.lastTime) {
            run = new Run(record.bytes, record.at, recordTime, runCount++, event);
            growing = run;
            waiting.add(run);
            HeapLimit.UNORDERED_RECORDS.check(waiting.size());
        }
        run.end = record.at + record.size;
        run.lastTime = recordTime;
        latest = Math.max(latest, recordTime);
    }

    private boolean takeEarliest() {
        Run run = draining;
        if (run == null) {
            if (waiting.isEmpty() || waiting.element().time > safeUntil) {
                return false;
            }
            run = waiting.remove();
        }
        time = run.time;
        madeFor = run.madeFor;
        int at = run.at;
        run.at += run.bytes.u16(at + 6);
        draining = null;
        if (run.at < run.end) {
            merged.pointAt(run.bytes, run.at);
            run.time = run.madeFor == null ? timeOf(merged) : orderOf(merged, run.madeFor);
            if (run.time <= safeUntil && (waiting.isEmpty() || run.compareTo(waiting.element()) < 0)) {
                draining = run;
            } else {
                waiting.add(run);
            }
        }
        merged.pointAt(run.bytes, at);
        current = merged;
        return true;
    }

    private static long orderOf(RawRecord made, Event event) {
        long madeTime = made.time(event);
        return madeTime > 0 ? madeTime : Long.MAX_VALUE;
    }

    private long timeOf(RawRecord record) {
        return record.time(events.of(record.bytes, record.at, record.type, record.size));
    }

    private static final class Run implements Comparable<Run> {
        final Bytes bytes;
        final long sequence;
        final @Nullable Event madeFor;
        int at;
        int end;
        long time;
        long lastTime;

        Run(Bytes bytes, int at, long time, long sequence, @Nullable Event madeFor) {
            this.madeFor = madeFor;
            this.bytes = bytes;
            this.at = at;
            this.time = time;
            this.sequence = sequence;
        }

        @Override
        public int compareTo(Run other) {
            return time != other.time ? Long.compare(time, other.time) : Long.compare(sequence, other.sequence);
        }
    }
}
