package dev.pugmark.linux.open;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.host.Cpus;
import dev.pugmark.linux.process.Launch;
import dev.pugmark.linux.process.Workload;
import dev.pugmark.records.AttrField;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One measurement: events open on a scope, and the command if there is one. Recording and counting share it. */
public final class Session implements AutoCloseable {
    /**
     * How to measure.
     *
     * @param perCpu whether threads get a descriptor for each CPU, as inherited events need to have a ring
     * @param delayMillis how long after the start the events are enabled; negative for never, unless asked
     */
    public record Settings(
            Scope scope, @Nullable Launch launch, boolean perCpu, long delayMillis, boolean skipUnsupported) {}

    private final Settings settings;
    private final Scope scope;
    private final OpenEvents events;
    private final @Nullable Workload workload;
    private boolean delayed;
    private long startNanos;

    public Session(Opener opener, List<EventGroup> groups, Settings settings) {
        this.settings = settings;
        scope = settings.scope();
        Launch launch = settings.launch();
        if (launch == null && scope.isCommand()) {
            throw new PugmarkException("nothing to measure: give a command after --, or -p PID, or -a");
        }
        scope.requireAlive();
        workload = launch == null ? null : new Workload(launch);
        delayed = settings.delayMillis() != 0;
        List<EventGroup> inherited = new ArrayList<>();
        for (EventGroup group : groups) {
            inherited.add(group.map(event -> event.with(AttrField.INHERIT, scope.inherit() && !scope.isCpuWide())));
        }
        List<Integer> cpus =
                scope.isCpuWide() ? scope.cpus() : settings.perCpu() ? Cpus.online() : OpenEvents.Plan.ANY_CPU;
        events = new OpenEvents(
                opener,
                inherited,
                new OpenEvents.Plan(
                        cpus, event -> scope.isCommand() && startsAtOnce(event), settings.skipUnsupported()));
    }

    /** Opens the events, runs {@code whenOpen}, and only then lets them count and starts the command. */
    public void start(Runnable whenOpen) {
        if (workload != null && scope.isCommand()) {
            if (scope.inherit()) {
                workload.start(() -> openOn(Target.SELF, whenOpen));
            } else {
                workload.startHeld(pid -> openOn(pid, whenOpen));
            }
            startNanos = workload.startNanos();
            return;
        }
        if (scope.isCpuWide()) {
            events.openOn(List.of(Target.ANY));
        } else {
            events.attach(scope::currentThreads);
        }
        whenOpen.run();
        if (workload == null) {
            enableAtStart();
        } else {
            workload.start(this::enableAtStart);
        }
    }

    public OpenEvents events() {
        return events;
    }

    public @Nullable Workload workload() {
        return workload;
    }

    /** When the events began to count, on {@link System#nanoTime}'s clock. */
    public long startNanos() {
        return startNanos;
    }

    /** Enables the delayed events if their time has come. Gives the milliseconds until it does, at most {@code most}. */
    public long enableIfDue(long most) {
        if (!delayed || settings.delayMillis() < 0) {
            return most;
        }
        long left = settings.delayMillis() - (System.nanoTime() - startNanos) / 1_000_000;
        if (left > 0) {
            return Math.min(left, most);
        }
        delayed = false;
        events.enable(event -> true);
        startNanos = System.nanoTime();
        return most;
    }

    public boolean isDelayed() {
        return delayed;
    }

    @Override
    public void close() {
        if (workload != null) {
            workload.close();
        }
        events.close();
    }

    private void enableAtStart() {
        events.enable(this::startsAtOnce);
        startNanos = System.nanoTime();
    }

    private void openOn(int thread, Runnable whenOpen) {
        events.openOn(List.of(thread));
        whenOpen.run();
    }

    private boolean startsAtOnce(EventSpec event) {
        return settings.delayMillis() == 0 || event.has(EventSpec.Trait.TRACKING);
    }
}
