package dev.pugmark.linux.stat;

import static dev.pugmark.base.bytes.Failures.refuseIf;
import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.count.CounterSet;
import dev.pugmark.linux.count.KernelOverride;
import dev.pugmark.linux.count.Tally;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.event.ToolEvent;
import dev.pugmark.linux.open.ControlChannel;
import dev.pugmark.linux.open.OpenRefusedException;
import dev.pugmark.linux.open.Opener;
import dev.pugmark.linux.open.Scope;
import dev.pugmark.linux.open.Session;
import dev.pugmark.linux.open.StandInEvents;
import dev.pugmark.linux.process.Exit;
import dev.pugmark.linux.process.Launch;
import dev.pugmark.linux.process.Signal;
import dev.pugmark.linux.process.SignalCatcher;
import dev.pugmark.linux.process.Workload;
import dev.pugmark.linux.sys.Kernel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Counts events while a command, running processes or whole CPUs work. */
public final class Stat {
    /** How often to look whether the processes attached to have ended. */
    private static final long TICK_MILLIS = 50;

    private static final int INTERVALS_A_HEADING = 25;

    private final StatOptions options;
    private final StatLayout layout;
    private final Consumer<String> output;
    private final Consumer<String> remarks;
    private final Opener opener;
    private final boolean hasEvents;
    private final Semaphore wakeUps = new Semaphore(0);
    private final Set<String> causes = new LinkedHashSet<>();
    private volatile @Nullable Workload command;
    private volatile boolean signalled;
    private @Nullable Exit exit;
    private boolean stopAsked;
    private int status;

    /** {@code output} gets whole lines of results; {@code remarks} gets fall-backs and why events are missing. */
    public Stat(StatOptions options, StatLayout layout, Consumer<String> output, Consumer<String> remarks) {
        refuseIf(
                options.repeats > 1 && (options.command.isEmpty() || options.intervalMillis > 0),
                "-r repeats a command, and cannot be used without one, or with -I");
        if (options.aggregation == Aggregation.THREAD) {
            refuseIf(
                    !options.scope.isAttached() || options.repeats > 1,
                    "--per-thread shows the threads that run already, so it needs -p or -t, and no -r");
        } else if (options.aggregation != Aggregation.ALL && !options.scope.isCpuWide()) {
            throw new PugmarkException(
                    options.aggregation.flag + " shows the counts of whole CPUs, so it needs -a or -C");
        }
        this.options = options;
        this.layout = layout;
        this.output = output;
        this.remarks = remarks;
        Kernel kernel = KernelOverride.current();
        String refusal = needsOnlyUsage(options) ? StandInEvents.whyNeeded(kernel) : null;
        hasEvents = refusal == null;
        if (refusal != null) {
            causes.add("only times, faults and switches are counted, from the kernel's sums for the command and the"
                    + " children that it waited for: " + refusal);
        }
        opener = new Opener(hasEvents ? kernel : new UsageEvents(), remarks);
    }

    /** Whether something can be said from the sums at a command's end. */
    private static boolean needsOnlyUsage(StatOptions options) {
        return options.scope.equals(Scope.COMMAND)
                && options.intervalMillis == 0
                && options.timeoutMillis == 0
                && options.delayMillis == 0
                && options.control.isEmpty()
                && options.events.stream()
                        .anyMatch(group -> UsageEvents.has(
                                CounterSet.readable(group).leader().attr()));
    }

    /** Counts and prints. Gives the command's exit status as a shell reports it, or 0 without a command. */
    public int run() {
        List<Period> runs = new ArrayList<>();
        try (ControlChannel control = new ControlChannel(options.control, wakeUps::release);
                SignalCatcher signals =
                        new SignalCatcher(List.of(Signal.INT, Signal.TERM, Signal.HUP), this::onSignal)) {
            do {
                runs.add(runOnce(control));
                signals.awaitSharedInterrupt(status);
            } while (runs.size() < options.repeats && !signalled && !stopAsked);
            if (options.intervalMillis == 0) {
                printSummary(runs);
            }
            remarkOnMissing(runs.getLast());
        }
        return status;
    }

    private Period runOnce(ControlChannel control) {
        List<EventGroup> groups = new ArrayList<>(options.events);
        groups.replaceAll(CounterSet::readable);
        Launch launch = options.command.isEmpty() ? null : new Launch(options.command);
        try (Session session = new Session(
                opener,
                groups,
                new Session.Settings(options.scope, launch, false, options.delayMillis, true, options.topology))) {
            Workload workload = session.workload();
            command = workload;
            session.start(() -> {});
            if (workload != null) {
                workload.whenEnded(wakeUps::release);
            }
            Period total = count(session, control, new CounterSet(session.events()));
            stopAsked = session.isStopAsked();
            if (workload != null) {
                boolean ended = workload.exit().isDone();
                workload.terminate();
                exit = workload.awaitExit();
                status = ended && exit.status() != 0 ? exit.status() : status;
            }
            return total;
        }
    }

    private Period count(Session session, ControlChannel control, CounterSet counters) {
        List<Tally> tallies = Tally.of(session.events().list(), options.mergeCores);
        Places places = new Places(options, tallies);
        Period printed = null;
        int intervals = 0;
        while (true) {
            session.obey(control, () -> {});
            long wait = session.enableIfDue(TICK_MILLIS) * 1_000_000;
            if (options.intervalMillis > 0 && !session.isDelayed()) {
                wait = Math.min(wait, untilInterval(session, intervals + 1));
            }
            long left = untilTimeout(session);
            boolean over = left <= 0 || session.isStopAsked() || isOver(session.workload());
            boolean due = options.intervalMillis > 0 && wait <= 0 && !session.isDelayed();
            if (!over && !due) {
                sleep(Math.min(wait, left));
                continue;
            }
            if (over) {
                session.events().disable();
            }
            Period total = read(session, counters, tallies, places);
            if (options.intervalMillis > 0) {
                printInterval(printed == null ? total : total.since(printed), total.nanos(), intervals++);
                printed = total;
            }
            if (over || intervals == options.intervalCount) {
                return total;
            }
        }
    }

    private long untilTimeout(Session session) {
        return options.timeoutMillis == 0 || session.isDelayed()
                ? Long.MAX_VALUE
                : TimeUnit.MILLISECONDS.toNanos(options.timeoutMillis) - (System.nanoTime() - session.startNanos());
    }

    private long untilInterval(Session session, int number) {
        return session.startNanos() + number * options.intervalMillis * 1_000_000 - System.nanoTime();
    }

    private boolean isOver(@Nullable Workload workload) {
        return (workload == null ? signalled : workload.exit().isDone()) || options.scope.hasEnded();
    }

    private Period read(Session session, CounterSet counters, List<Tally> tallies, Places places) {
        Workload workload = session.workload();
        boolean commandEnded =
                options.scope.isCommand() && workload != null && workload.exit().isDone();
        long end = commandEnded ? requireNonNull(workload).awaitExit().endNanos() : System.nanoTime();
        long nanos = Math.max(1, end - session.startNanos());
        Exit whole =
                commandEnded && options.intervalMillis == 0 && options.delayMillis == 0 && options.control.isEmpty()
                        ? requireNonNull(workload).awaitExit()
                        : null;
        Map<Place, long[]> values = new TreeMap<>();
        for (Place place : places.all()) {
            values.put(place, new long[CounterSet.WIDTH * counters.size()]);
        }
        counters.readApart(
                target -> requireNonNull(values.get(places.of(target))), cause -> causes.add("not counted: " + cause));
        for (long[] counts : values.values()) {
            setToolEvents(tallies, counts, nanos, whole);
        }
        return new Period(tallies, places, values, nanos);
    }

    /** {@code whole} is the end of a command whose whole run these counts cover. */
    private void setToolEvents(List<Tally> tallies, long[] counts, long nanos, @Nullable Exit whole) {
        for (Tally tally : tallies) {
            ToolEvent tool = ToolEvent.of(tally.spec());
            if (tool == ToolEvent.DURATION_TIME) {
                tally.set(counts, nanos, nanos);
            } else if (tool != null && whole != null) {
                tally.set(
                        counts,
                        1000 * (tool == ToolEvent.USER_TIME ? whole.userMicros() : whole.systemMicros()),
                        nanos);
            } else if (tool != null) {
                tally.set(counts, 0, 0);
                causes.add(
                        "not counted: user_time and system_time cover a command's whole run, so they cannot be used with -p, -t, -a, -C, -D, -I or --control; use task-clock");
            }
        }
    }

    private void printInterval(Period interval, long endNanos, int number) {
        StringBuilder text =
                new StringBuilder(number % INTERVALS_A_HEADING == 0 ? layout.intervalHeading(options.aggregation) : "");
        for (Row row : Row.of(List.of(interval))) {
            layout.row(row, endNanos / 1e9, false, text);
        }
        output.accept(text.toString());
    }

    private void printSummary(List<Period> runs) {
        StringBuilder text = new StringBuilder(layout.heading(subject(), runs.size()));
        for (Row row : Row.of(runs)) {
            layout.row(row, Double.NaN, runs.size() > 1, text);
        }
        double[] seconds = new double[runs.size()];
        Arrays.setAll(seconds, run -> runs.get(run).nanos() / 1e9);
        output.accept(
                text + layout.footing(Spread.of(seconds), runs.size() > 1, options.scope.isCommand() ? exit : null));
    }

    private String subject() {
        Scope scope = options.scope;
        if (scope.isCpuWide()) {
            return scope.cpus().equals(options.topology.online())
                    ? "'system wide'"
                    : "'CPU(s) " + joined(scope.cpus()) + "'";
        }
        if (scope.isAttached()) {
            return scope.processes().isEmpty()
                    ? "thread id '" + joined(scope.threads()) + "'"
                    : "process id '" + joined(scope.processes()) + "'";
        }
        return "'" + String.join(" ", options.command) + "'";
    }

    private static String joined(List<Integer> numbers) {
        return numbers.stream().map(String::valueOf).collect(Collectors.joining(","));
    }

    private void remarkOnMissing(Period run) {

        for (Tally tally : run.tallies()) {
            OpenRefusedException refusal = tally.events().getFirst().refusal();
            if (refusal != null) {
                causes.add("not supported: " + (hasEvents ? refusal.diagnosis() : "the others need perf events"));
            } else if (tally.events().stream()
                    .allMatch(event -> event.instances().isEmpty())) {
                causes.add("not counted: " + tally.name()
                        + " does not exist on the chosen CPUs; pugmark list --explain shows its own");
            }
            for (long[] values : run.values().values()) {
                if (tally.enabled(values) > 0
                        && tally.running(values) == 0
                        && !tally.spec().isSoftware()
                        && tally.spec().cpus().isEmpty()) {
                    causes.add(
                            "not counted: the event never got a counter; run for longer, ask for fewer events, or free one: sudo sysctl kernel.nmi_watchdog=0");
                }
            }
        }
        if (exit != null && exit.signal() != 0 && status != 0) {
            causes.add(options.command.getFirst() + ": " + Signal.describe(exit.signal()));
        }
        causes.forEach(remarks);
    }

    private void sleep(long nanos) {
        try {
            if (wakeUps.tryAcquire(nanos, TimeUnit.NANOSECONDS)) {
                wakeUps.drainPermits();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new PugmarkException("counting was interrupted", e);
        }
    }

    private void onSignal(Signal signal) {
        signalled = true;
        Workload workload = command;
        if (workload != null) {
            workload.forward(signal);
        }
        wakeUps.release();
    }
}
