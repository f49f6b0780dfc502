package dev.pugmark.linux.count;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.event.Pmu;
import dev.pugmark.linux.event.Sysfs;
import dev.pugmark.linux.host.Permissions;
import dev.pugmark.linux.open.OpenEvent;
import dev.pugmark.linux.open.OpenEvents;
import dev.pugmark.linux.open.Target;
import dev.pugmark.linux.ring.MappingRefusedException;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleType;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads open events into an array that holds, for each event, its count and its times enabled and running. */
public final class CounterSet implements AutoCloseable {
    public static final int VALUE = 0;
    public static final int ENABLED = 1;
    public static final int RUNNING = 2;
    public static final int WIDTH = 3;

    private static final VarHandle IN_USER_MODE;

    static {
        try {
            IN_USER_MODE = MethodHandles.lookup().findVarHandle(CounterSet.class, "inUserMode", boolean.class);
        } catch (ReflectiveOperationException e) {
            throw new ExceptionInInitializerError(e);
        }
    }

    private final OpenEvents events;
    private final GroupReader[] readers;
    private final Thread creator = Thread.currentThread();
    private boolean userMode;
    private String whyNotUserMode = "reads in user mode were not asked for";
    private String instruction = "";
    private volatile boolean closed;
    private volatile boolean inUserMode;

    /** The events must have been opened from {@link #readable} groups. */
    public CounterSet(OpenEvents events) {
        this.events = events;
        List<GroupReader> all = new ArrayList<>();
        for (OpenEvent event : events.list()) {
            Map<Target, List<Target>> bySubject = new LinkedHashMap<>();
            for (OpenEvent.Instance instance : event.isLeader() ? event.instances() : List.<OpenEvent.Instance>of()) {
                Target target = instance.target();
                Target subject = target.thread() == Target.ANY ? target : new Target(target.thread(), Target.ANY);
                bySubject.computeIfAbsent(subject, _ -> new ArrayList<>()).add(target);
            }
            for (List<Target> targets : bySubject.values()) {
                all.add(new GroupReader(events.list(), event, targets));
            }
        }
        readers = all.toArray(new GroupReader[0]);
    }

    /** The group with the read format that this class expects. */
    public static EventGroup readable(EventGroup group) {
        long format = SampleType.READ_TIME_ENABLED
                | SampleType.READ_TIME_RUNNING
                | (group.members().size() > 1 ? SampleType.READ_GROUP : 0);
        return group.map(event -> event.with(AttrField.READ_FORMAT, format));
    }

    /** The event with the bit set by which arm64 wants user-mode access to be asked for. */
    public static EventSpec askingForUserMode(EventSpec event, Sysfs sysfs) {
        for (Pmu core : sysfs.cores()) {
            boolean own = event.pmu().isEmpty()
                    ? !event.isSoftware() && event.attr().type() <= EventAttr.TYPE_RAW
                    : event.pmu().equals(core.name());
            if (own && core.formats().contains("rdpmc")) {
                return core.set(event, "rdpmc", 1);
            }
        }
        return event;
    }

    /** Reads in user mode from now on, where possible. The events must count the calling thread and nothing else. */
    public void tryUserMode(Kernel kernel) {

        try {
            for (GroupReader reader : readers) {
                String obstacle = reader.whyNoCounter();
                if (obstacle != null) {
                    whyNotUserMode = obstacle;
                } else {
                    String missing = kernel.instructions().whyMissing();
                    if (missing != null) {
                        whyNotUserMode = missing;
                        return;
                    }
                    reader.mapPages(kernel.instructions());
                    instruction = kernel.instructions().name();
                    userMode = true;
                }
            }
        } catch (MappingRefusedException e) {
            userMode = false;
            whyNotUserMode = e.getMessage();
        }
    }

    public void explainNoUserMode(String reason) {
        whyNotUserMode = reason;
    }

    public int size() {
        return events.list().size();
    }

    /** Reads the totals over all targets. A pinned event that has lost its counter is an error. */
    public void read(long[] values) {
        if (userMode && Thread.currentThread() == creator) {
            readOwn(values);
            return;
        }
        requireOpen();
        for (int i = 0; i < values.length; i++) {
            values[i] = 0;
        }
        for (GroupReader reader : readers) {
            if (!reader.addTo(values)) {
                throw new PugmarkException(reader.whyEvicted());
            }
        }
    }

    /**
     * Adds what was counted on each thread or whole CPU to the array that {@code totals} gives for it. A pinned group
     * that has lost its counter is given as never having run, and {@code causes} is told why.
     */
    public void readApart(Function<Target, long[]> totals, Consumer<String> causes) {
        List<GroupReader> evicted = new ArrayList<>();
        for (GroupReader reader : readers) {
            if (!reader.addTo(totals.apply(reader.target()))) {
                evicted.add(reader);
            }
        }
        for (GroupReader reader : evicted) {
            reader.clear(totals.apply(reader.target()));
            causes.accept(reader.whyEvicted());
        }
    }

    /** The instruction that reads in user mode, once {@link #tryUserMode} has found one. */
    public String instruction() {
        return instruction;
    }

    /** Why a read by the calling thread would need a system call now; null if it would not. */
    public @Nullable String whySystemCall() {
        requireOpen();
        if (!userMode) {
            return whyNotUserMode;
        }
        if (Thread.currentThread() != creator) {
            return "only the counted thread can read its counters directly";
        }
        boolean anyCounter = false;
        for (GroupReader reader : readers) {
            if (reader.pages().isEmpty()) {
                return whyNotUserMode + "; the other groups are read directly where possible";
            }
            for (CounterPage page : reader.pages()) {
                if (page.isMetric()) {
                    return "topdown events have no counter of their own, so the kernel must work out their counts";
                }
                if (!page.isAllowed()) {
                    return "the kernel does not allow it for this event; on x86: echo 1 | sudo tee /sys/bus/event_source/devices/cpu*/rdpmc";
                }
            }
            anyCounter |= reader.pages().getFirst().hasCounter();
        }
        if (anyCounter) {
            return null;
        }
        return Permissions.setting("perf_user_access", 1) == 0
                ? "kernel.perf_user_access is 0; run: sudo sysctl kernel.perf_user_access=1"
                : "the events are not on the hardware now: they are disabled, or wait for a counter";
    }

    public void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the counters are closed");
        }
    }

    /** Closing takes away the right to execute the instruction, so it waits for a read that is under way. */
    @Override
    public void close() {
        closed = true;
        while (inUserMode) {
            LockSupport.parkNanos(10_000);
        }
        events.close();
    }

    private void readOwn(long[] values) {
        inUserMode = true;
        try {
            requireOpen();
            for (GroupReader reader : readers) {
                if (!reader.readInUserMode(values) && !reader.readAndAnchor(values)) {
                    throw new PugmarkException(reader.whyEvicted());
                }
            }
        } finally {
            IN_USER_MODE.setRelease(this, false);
        }
    }
}
