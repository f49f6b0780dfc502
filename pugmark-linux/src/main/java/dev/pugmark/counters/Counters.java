package dev.pugmark.counters;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.count.CounterSet;
import dev.pugmark.linux.count.KernelOverride;
import dev.pugmark.linux.count.Tally;
import dev.pugmark.linux.event.EventCatalog;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.event.EventParser;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.event.ToolEvent;
import dev.pugmark.linux.open.OpenEvents;
import dev.pugmark.linux.open.Opener;
import dev.pugmark.linux.sys.Kernel;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;

/**
 * Counts events, from the moment that it is opened.
 *
 * {@snippet :
 * try (var counters = Counters.open("cycles", "instructions")) {
 *     work();
 *     System.out.println(counters.read());
 * }
 * }
 *
 * <p>Events are written in perf's syntax; {@code "{cycles,instructions}"} makes them count at the same moments. Any
 * thread may read or close. A failure is a {@link PugmarkException} that gives the cause and the remedy, and use after
 * {@link #close} is an {@link IllegalStateException}. Run the JVM with {@code --enable-native-access=ALL-UNNAMED}.
 */
public final class Counters implements AutoCloseable {
    static final Cleaner CLEANER = Cleaner.create();

    private final OpenEvents events;
    private final CounterSet set;
    private final List<Tally> tallies;
    private final List<String> remarks;
    private final Runnable beforeClosing;
    private final Cleaner.Cleanable closer;

    Counters(OpenEvents events, Subject subject, Kernel kernel, List<String> remarks, Runnable beforeClosing) {
        this.beforeClosing = beforeClosing;
        this.events = events;
        this.remarks = List.copyOf(remarks);
        set = new CounterSet(events);
        closer = CLEANER.register(this, set::close);
        tallies = Tally.of(events.list(), true);
        if (subject.isCallerAlone()) {
            set.tryUserMode(kernel);
        } else {
            set.explainNoUserMode("only a thread that counts itself alone can read its counters directly");
        }
    }

    /**
     * Starts counting the calling thread.
     *
     * @param events events in perf's syntax; each string may hold several, parted by commas
     * @return running counters, to be closed after use
     */
    public static Counters open(String... events) {
        return open(Subject.thisThread(), events);
    }

    /**
     * Starts counting a thread, a process, CPUs or a control group.
     *
     * @param subject whose events are counted
     * @param events events in perf's syntax; each string may hold several, parted by commas
     * @return running counters, to be closed after use
     */
    public static Counters open(Subject subject, String... events) {
        Kernel kernel = KernelOverride.current();
        List<String> remarks = new ArrayList<>();
        OpenEvents open = subject.open(new Opener(kernel, remarks::add), parse(subject, events), false);
        try {
            Counters counters = new Counters(open, subject, kernel, remarks, () -> {});
            counters.resume();
            return counters;
        } catch (RuntimeException e) {
            open.close();
            throw e;
        }
    }

    /**
     * {@return the counts since the start}
     *
     * @throws PugmarkException if a pinned event ({@code :D}) has lost its counter; {@link #resume} asks for one again
     */
    public Counts read() {
        return readInto(new Counts(tallies, new long[CounterSet.WIDTH * set.size()]));
    }

    /**
     * Overwrites an earlier reading of these counters, and returns it. This allocates nothing.
     *
     * @param reading a result of {@link #read}
     * @return {@code reading}
     */
    public Counts readInto(Counts reading) {
        reading.requireOf(tallies);
        try {
            set.read(reading.values);
            return reading;
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    /**
     * {@return what was counted while {@code work} ran}
     *
     * @param work run once, on the calling thread
     */
    public Counts measure(Runnable work) {
        Counts before = read();
        Counts after = read();
        readInto(before);
        work.run();
        return readInto(after).since(before);
    }

    /** Stops counting until {@link #resume}. */
    public void pause() {
        set.requireOpen();
        events.disable();
    }

    /** Goes on counting after {@link #pause}. */
    public void resume() {
        set.requireOpen();
        events.enable(_ -> true);
    }

    /** {@return how a read by the calling thread would be made now, and why} */
    public ReadPath readPath() {
        String reason = set.whySystemCall();
        return new ReadPath(reason == null, reason == null ? "read with " + set.instruction() : reason);
    }

    /** {@return what had to be given up in opening, such as kernel mode where it is forbidden; one line each} */
    public List<String> remarks() {
        return remarks;
    }

    /** Releases the descriptors and mappings. Counters that are never closed release them when they are collected. */
    @Override
    public void close() {
        try {
            beforeClosing.run();
        } finally {
            closer.clean();
        }
    }

    static List<EventGroup> parse(Subject subject, String... events) {
        if (events.length == 0) {
            throw new IllegalArgumentException("name at least one event");
        }
        EventCatalog catalog = EventCatalog.live();
        List<EventGroup> groups = new ArrayList<>();
        for (EventGroup group : new EventParser(catalog).parse(String.join(",", events))) {
            groups.add(CounterSet.readable(group).map(event -> {
                ToolEvent.refuse(event);
                // A fall-back renames an event, but the caller goes on using the name that it gave.
                EventSpec named = event.setting(EventSpec.TYPED).isEmpty()
                        ? event.withSetting(EventSpec.TYPED, event.name())
                        : event;
                return subject.isCallerAlone() ? CounterSet.askingForUserMode(named, catalog.sysfs()) : named;
            }));
        }
        return groups;
    }
}
