package dev.pugmark.pipeline;

import dev.pugmark.bytes.Bytes;
import dev.pugmark.image.Location;
import dev.pugmark.machine.Task;
import dev.pugmark.perfdata.Event;
import dev.pugmark.records.SampleLayout;
import dev.pugmark.records.SampleReader;
import org.jspecify.annotations.Nullable;

/** The sample that a worker stands on; reused from sample to sample. Its location and stack are found on demand. */
public final class ResolvedSample {
    private final SampleReader fields = new SampleReader();
    private final Stack stack = new Stack();
    private final Locator locator;
    private final StackBuilder stackBuilder;
    private Event recorded;
    private Event event;
    private Task task;
    private @Nullable Bytes deferred;
    private @Nullable Location location;
    private boolean hasStack;

    @SuppressWarnings("NullAway.Init") // Nobody sees a sample before moveTo.
    ResolvedSample(Locator locator, StackBuilder stackBuilder) {
        this.locator = locator;
        this.stackBuilder = stackBuilder;
    }

    public SampleReader fields() {
        return fields;
    }

    public Event event() {
        return event;
    }

    /** Which fields it has. For a member of a group that is read, those of the leader. */
    public SampleLayout layout() {
        return recorded.layout();
    }

    public Task task() {
        return task;
    }

    /** For the other addresses of a sample. */
    public Locator locator() {
        return locator;
    }

    /** Where its instruction pointer is. */
    public Location location() {
        if (location == null) {
            location = locator.at(task, fields.mode(), fields.ip, fields.time);
        }
        return location;
    }

    /** Never empty: with no call chain it is the instruction pointer alone. */
    public Stack stack() {
        if (!hasStack) {
            stackBuilder.build(this, recorded, deferred, stack);
            hasStack = true;
        }
        return stack;
    }

    StackBuilder stackBuilder() {
        return stackBuilder;
    }

    void moveTo(Batch batch, int index) {
        recorded = batch.events[index];
        task = batch.tasks[index];
        fields.read(batch.bytes[index], batch.at[index], recorded.layout());
        Batch.Extra extra = batch.extras[index];
        event = extra == null ? recorded : extra.event();
        deferred = extra == null ? null : extra.deferred();
        if (extra != null) {
            fields.period = extra.period();
        }
        location = null;
        hasStack = false;
    }

    /** Only what a consumer asked for counts towards the quality of the result. */
    void countIn(Quality quality) {
        if (hasStack) {
            quality.count(stack);
        } else if (location != null) {
            quality.count(location);
        }
    }
}
