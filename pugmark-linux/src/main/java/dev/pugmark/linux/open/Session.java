package dev.pugmark.linux.open;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.text.Printable;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.host.Topology;
import dev.pugmark.linux.process.Launch;
import dev.pugmark.linux.process.Workload;
import dev.pugmark.recording.records.AttrField;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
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
            Scope scope,
            @Nullable Launch launch,
            boolean perCpu,
            long delayMillis,
            boolean skipUnsupported,
            Topology topology) {}

    private final Settings settings;
    private final Scope scope;
    private final OpenEvents events;
    private final @Nullable Workload workload;
    private final Opener opener;
    private final Set<String> paused = new HashSet<>();
    private boolean delayed;
    private boolean stopAsked;
    private long startNanos;

    public Session(Opener opener, List<EventGroup> groups, Settings settings) {
        this.settings = settings;
        this.opener = opener;
        scope = settings.scope();
        Launch launch = settings.launch();
        if (launch == null && scope.isCommand()) {
            throw new PugmarkException("nothing to measure: give a command after --, or -p PID, or -a");
        }
        scope.requireAlive();
        workload = launch == null ? null : new Workload(launch);
        delayed = settings.delayMillis() > 0;
        List<EventGroup> inherited = new ArrayList<>();
        for (EventGroup group : groups) {
            inherited.add(group.map(event -> event.with(AttrField.INHERIT, scope.inherit() && !scope.isCpuWide())));
        }
        List<Integer> cpus = scope.isCpuWide()
                ? scope.cpus()
                : settings.perCpu() ? settings.topology().online() : OpenEvents.Plan.ANY_CPU;
        events = new OpenEvents(
                opener,
                inherited,
                new OpenEvents.Plan(cpus, this::startsOnExec, settings.skipUnsupported(), settings.topology()));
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
        notePaused();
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
        if (!delayed) {
            return most;
        }
        long left = settings.delayMillis() - (System.nanoTime() - startNanos) / 1_000_000;
        if (left > 0) {
            return Math.min(left, most);
        }
        delayed = false;
        setRunning(_ -> true, true);
        startNanos = System.nanoTime();
        return most;
    }

    /** Whether a delay is still running. */
    public boolean isDelayed() {
        return delayed;
    }

    /** Whether the event is meant to count now: no delay and no command holds it back. */
    public boolean isRunning(EventSpec event) {
        return !paused.contains(event.name());
    }

    /** Carries out the commands that have come, and acknowledges each when it is done. */
    public void obey(ControlChannel channel, Runnable snapshot) {
        for (String command; (command = channel.next()) != null; channel.acknowledge()) {
            String[] words = command.split("\\s+", 2);
            switch (words[0]) {
                case "enable", "disable" -> toggle(words.length > 1 ? words[1] : "", words[0].equals("enable"));
                case "snapshot" -> snapshot.run();
                case "stop" -> stopAsked = true;
                case "ping" -> {}
                default ->
                    opener.remark("--control got '" + Printable.of(command) + "', which is ignored; the commands"
                            + " are enable [EVENT], disable [EVENT], snapshot, stop and ping");
            }
        }
    }

    public boolean isStopAsked() {
        return stopAsked;
    }

    /** A named event takes its group with it. A fall-back may have added :u to its name. */
    private void toggle(String name, boolean running) {
        Set<String> leaders = new HashSet<>();
        for (OpenEvent event : events.list()) {
            EventSpec spec = event.spec();
            if (name.isEmpty()
                    || name.equals(spec.name())
                    || name.equals(spec.setting(EventSpec.TYPED))
                    || (name + "u").equals(spec.name())) {
                leaders.add(event.leader().spec().name());
            }
        }
        if (leaders.isEmpty()) {
            opener.remark("--control names the event " + Printable.of(name) + ", which is not being measured");
        }
        delayed &= !name.isEmpty();
        setRunning(event -> leaders.contains(event.name()), running);
    }

    /** Mappings are recorded throughout, or later samples could not be named. */
    private void setRunning(Predicate<EventSpec> leaders, boolean running) {
        Predicate<EventSpec> chosen = event -> leaders.test(event) && !event.has(EventSpec.Trait.TRACKING);
        if (running) {
            events.enable(chosen);
        } else {
            events.disable(chosen);
        }
        for (OpenEvent event : events.list()) {
            if (chosen.test(event.leader().spec())) {
                boolean _ = running
                        ? paused.remove(event.spec().name())
                        : paused.add(event.spec().name());
            }
        }
    }

    private void notePaused() {
        for (OpenEvent event : events.list()) {
            if (!startsAtOnce(event.spec())) {
                paused.add(event.spec().name());
            }
        }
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
        notePaused();
        whenOpen.run();
        events.enable(event -> event.has(EventSpec.Trait.WHOLE_MACHINE));
    }

    private boolean startsOnExec(EventSpec event) {
        return scope.isCommand() && startsAtOnce(event) && !event.has(EventSpec.Trait.WHOLE_MACHINE);
    }

    private boolean startsAtOnce(EventSpec event) {
        return settings.delayMillis() == 0 || event.has(EventSpec.Trait.TRACKING);
    }
}
