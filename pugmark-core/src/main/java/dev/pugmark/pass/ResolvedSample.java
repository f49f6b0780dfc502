package dev.pugmark.pass;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.Task;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Header;
import dev.pugmark.recording.perfdata.WaitNotes;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.SampleLayout;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.stack.frame.Stack;
import dev.pugmark.stack.unwind.UnwindMethod;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.samples.TraceSample;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The sample that a worker stands on; reused from sample to sample. Its location and stack are found on demand. */
public final class ResolvedSample {
    private final SampleReader fields = new SampleReader();
    private final Stack stack = new Stack();
    private final Header header;
    private final Locator locator;
    private final StackBuilder stackBuilder;
    private Event recorded;
    private Event event;
    private Task task;
    private @Nullable Bytes deferred;
    private @Nullable Location location;
    private boolean hasStack;
    private @Nullable TraceSample traced;
    private @Nullable Wait waited;
    private @Nullable ResolvedSample waker;
    private int branch;

    @SuppressWarnings("NullAway.Init") // Nobody sees a sample before moveTo.
    ResolvedSample(Header header, Locator locator, StackBuilder stackBuilder) {
        this.header = header;
        this.locator = locator;
        this.stackBuilder = stackBuilder;
    }

    public Header header() {
        return header;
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

    /** Null unless it was made from a hardware trace. */
    public @Nullable TraceSample traced() {
        return traced;
    }

    /** Null unless it stands for a wait. */
    public @Nullable Wait waited() {
        return waited;
    }

    /** The sample of the wake-up that ended its wait; null if that has no stack. Valid until this one moves on. */
    public @Nullable ResolvedSample waker() {
        Wait.Waker by = waited == null ? null : waited.waker();
        HeldSample held = by == null ? null : by.stack();
        if (held == null) {
            return null;
        }
        waker = waker != null ? waker : new ResolvedSample(header, locator, stackBuilder);
        waker.moveTo(held.bytes(), held.at(), held.event(), held.task(), null);
        return waker;
    }

    /** How many samples it stands for. */
    public long count() {
        return traced != null && traced.isSum ? traced.period : 1;
    }

    /** The entry of its branch stack that is being looked at. */
    public int branch() {
        return branch;
    }

    /** False for the entry that only says where the range before one of SPE's branches began. */
    public boolean isBranch(int index) {
        return index == 0 || traced != null || !recorded.isDecoded();
    }

    /** One end of the entry that is being looked at. */
    public Location branchEnd(boolean isSource) {
        long address = isSource ? fields.branchFrom(branch) : fields.branchTo(branch);
        return locator.anywhere(task, fields.mode(), address, fields.time);
    }

    public void moveToBranch(int index) {
        branch = index;
    }

    /** Makes a sample that stands for a run of branches one of them. */
    public void moveInRun(int index) {
        requireNonNull(traced).moveInRun(index);
        TraceSequencer.read(traced, fields);
        location = null;
    }

    /** Where the branch of a sample from a trace went. */
    public Location targetLocation() {
        return locator.anywhere(task, fields.mode(), fields.address, fields.time);
    }

    /** For the other addresses of a sample. */
    public Locator locator() {
        return locator;
    }

    /** Where its instruction pointer is. */
    public Location location() {
        if (location == null && traced == null && fields.mode() == Misc.USER) {
            int managed = StoredStack.managedLeaf(fields, layout());
            if (managed != 0 && locator.managed(fields.pid, managed).length > 0) {
                location = locator.managed(fields.pid, managed)[0];
            }
        }
        if (location == null && waited != null) {
            location = stack().location(0);
        } else if (location == null) {
            Block block = traced == null ? null : traced.block;
            location =
                    block != null ? block.locate(fields.ip) : locator.at(task, fields.mode(), fields.ip, fields.time);
        }
        return location;
    }

    /** Never empty: with no call chain it is the instruction pointer alone. */
    public Stack stack() {
        if (!hasStack && traced != null) {
            TraceSequencer.buildStack(traced, location(), stack);
        } else if (!hasStack && waited != null) {
            buildStackOf(waited);
        } else if (!hasStack) {
            stackBuilder.build(this, recorded, deferred, stack);
        }
        hasStack = true;
        return stack;
    }

    private void buildStackOf(Wait wait) {
        if (wait.stack() == null) {
            stack.clear();
            stack.add(0, locator.marker(wait.state().marker()), false, UnwindMethod.SAMPLE);
            return;
        }
        location = locator.at(task, fields.mode(), fields.ip, fields.time);
        stackBuilder.build(this, recorded, deferred, stack);
        location = null;
        WaitNotes.Look look = wait.look();
        List<Location> inKernel = look == null ? List.of() : locator.kernelFrames(look.kernelStack());
        for (int i = 0; i < inKernel.size(); i++) {
            stack.add(inKernel.get(i).offset() + 1, inKernel.get(i), true, UnwindMethod.KERNEL);
            stack.moveLastTo(i);
        }
    }

    StackBuilder stackBuilder() {
        return stackBuilder;
    }

    void moveTo(Batch batch, int index) {
        TraceSample decoded = batch.traced == null ? null : batch.traced[index];
        if (decoded == null) {
            moveTo(batch.bytes[index], batch.at[index], batch.events[index], batch.tasks[index], batch.extras[index]);
            return;
        }
        start(batch.events[index], decoded.task);
        traced = decoded;
        TraceSequencer.read(decoded, fields);
    }

    private void start(Event layout, Task thread) {
        recorded = layout;
        event = layout;
        task = thread;
        location = null;
        hasStack = false;
        traced = null;
        waited = null;
        deferred = null;
    }

    private void moveTo(Bytes bytes, int at, Event layout, Task thread, Batch.@Nullable Extra extra) {
        start(layout, thread);
        fields.read(bytes, at, recorded.layout());
        if (fields.pid == -1 && task.pid() != -1) {
            // A decoded sample's thread is known only from the records around it.
            fields.pid = task.pid();
            fields.tid = task.tid();
        }
        if (extra != null) {
            event = extra.event();
            deferred = extra.deferred();
            waited = extra.waited();
            fields.period = extra.period();
        }
        if (waited != null) {
            fields.pid = task.pid();
            fields.tid = task.tid();
            fields.time = waited.start();
        }
    }

    /** Only what a consumer asked for counts towards the quality of the result. */
    void countIn(SampleTally quality) {
        if (fields.physicalAddress == 0
                && layout().has(SampleType.PHYS_ADDR)
                && (fields.address != 0 || !layout().has(SampleType.ADDR))) {
            quality.countWithoutPhysicalAddress(event);
        }
        if (waited != null && waited.stack() == null) {
            return;
        } else if (hasStack) {
            quality.count(stack, count());
        } else if (location != null && (traced == null || traced.kind == TraceSample.Kind.INSTRUCTION)) {
            quality.count(location, count());
        }
    }
}
