package dev.pugmark.pass;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.machine.state.Task;
import dev.pugmark.recording.perfdata.Event;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;

/** Samples that wait for the record with their user frames. A thread can stay in the kernel for ever, hence the limit. */
final class DeferredSamples {
    private static final int MAX_SAMPLES = 100_000;
    private static final long MAX_BYTES = 64 << 20;

    /** {@code extra} has no deferred record yet. */
    record Held(Bytes bytes, int at, Event event, Task task, Batch.Extra extra, long cookie) {}

    /** The threads are in the order in which they began to wait. */
    private final LinkedHashMap<Integer, List<Held>> byThread = new LinkedHashMap<>();

    private int count;
    private long bytes;

    void hold(Held sample) {
        // A copy, so that a whole chunk of a pipe is not kept for one record.
        int size = sample.bytes().u16(sample.at() + 6);
        Held kept = sample.bytes().length() > 1 << 24
                ? sample
                : new Held(
                        Bytes.copyOf(
                                sample.bytes().toArray(sample.at(), size),
                                sample.bytes().order(),
                                sample.bytes().origin()),
                        0,
                        sample.event(),
                        sample.task(),
                        sample.extra(),
                        sample.cookie());
        byThread.computeIfAbsent(sample.task().tid(), _ -> new ArrayList<>()).add(kept);
        count++;
        bytes += size;
    }

    boolean isEmpty() {
        return count == 0;
    }

    boolean isFull() {
        return count > MAX_SAMPLES || bytes > MAX_BYTES;
    }

    List<Held> release(int tid) {
        List<Held> released = Objects.requireNonNullElse(byThread.remove(tid), List.of());
        count -= released.size();
        released.forEach(sample -> bytes -= sample.bytes().u16(sample.at() + 6));
        return released;
    }

    List<Held> releaseOldestThread() {
        return release(byThread.firstEntry().getKey());
    }
}
