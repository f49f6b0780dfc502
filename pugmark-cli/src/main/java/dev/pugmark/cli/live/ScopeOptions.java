package dev.pugmark.cli.live;

import static dev.pugmark.base.bytes.Failures.refuseIf;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.event.EventCatalog;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.event.EventParser;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.event.Sysfs;
import dev.pugmark.linux.host.Cpus;
import dev.pugmark.linux.open.Scope;
import dev.pugmark.recording.records.AttrField;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The flags that say which events are measured, and where. */
final class ScopeOptions {
    @Option(
            names = {"-e", "--event"},
            paramLabel = "EVENTS",
            description = "The events, in perf's syntax; pugmark list shows them.")
    List<String> events = new ArrayList<>();

    @Option(names = "--event-tables", paramLabel = "DIR", description = "A folder of the vendor's JSON event tables.")
    @Nullable
    Path tables;

    @Option(
            names = {"-a", "--all-cpus"},
            description = "Measure everything on all CPUs.")
    boolean allCpus;

    @Option(
            names = {"-C", "--cpu"},
            paramLabel = "LIST",
            description = "Measure everything on these CPUs, as in 0-3,8.")
    @Nullable
    String cpus;

    @Option(
            names = {"-G", "--cgroup"},
            split = ",",
            paramLabel = "NAME",
            description = "Measure a control group: one for all events, or one for each.")
    List<String> cgroups = new ArrayList<>();

    @Option(
            names = {"-i", "--no-inherit"},
            description = "Leave out new threads and child processes.")
    boolean noInherit;

    @Option(
            names = {"-D", "--delay"},
            paramLabel = "MS",
            description = "Start measuring after this many milliseconds; with -1, when --control says so.")
    long delayMillis;

    @Option(names = "--all-user", description = "Measure user mode only.")
    boolean allUser;

    @Option(names = "--all-kernel", description = "Measure kernel mode only.")
    boolean allKernel;

    @Parameters(paramLabel = "COMMAND", description = "The command to run. With -p, -t, -a or -C it sets the duration.")
    List<String> command = new ArrayList<>();

    /** With nothing named, it is the whole machine, as in perf. */
    Scope scope(List<Integer> processes, List<Integer> threads, boolean inherit) {
        boolean attached = !processes.isEmpty() || !threads.isEmpty();
        refuseIf(
                attached && (allCpus || cpus != null),
                "-p and -t follow threads, and -a and -C measure whole CPUs; choose one kind");
        refuseIf(delayMillis < -1, "-D needs a number of milliseconds, or -1 to start with the events disabled");
        List<Integer> wholeCpus = cpus != null
                ? Cpus.chosen(cpus)
                : allCpus || (!attached && command.isEmpty()) ? Cpus.online() : List.of();
        refuseIf(!cgroups.isEmpty() && wholeCpus.isEmpty(), "-G measures a control group on whole CPUs; add -a or -C");
        return new Scope(processes, threads, wholeCpus, inherit && !noInherit);
    }

    boolean choosesEvents() {
        return !events.isEmpty() || allKernel;
    }

    /** The events of {@code -e}, or else {@code usual}; then {@code more}. */
    List<EventGroup> groups(String usual, List<String> more) {
        List<String> lists = new ArrayList<>(events.isEmpty() ? List.of(usual) : events);
        lists.addAll(more);
        List<EventGroup> groups =
                new EventParser(new EventCatalog(Sysfs.live(), tables)).parse(String.join(",", lists));
        refuseIf(allUser && allKernel, "--all-user and --all-kernel exclude each other; choose one");
        if (cgroups.size() > 1 && cgroups.size() != groups.size()) {
            throw new PugmarkException("-G names " + cgroups.size() + " control groups for " + groups.size()
                    + " events; name one, or one for each");
        }
        for (int i = 0; i < groups.size(); i++) {
            String cgroup = cgroups.isEmpty() ? "" : cgroups.get(Math.min(i, cgroups.size() - 1));
            groups.set(i, groups.get(i).map(event -> inModes(event).withSetting(EventSpec.CGROUP, cgroup)));
        }
        return groups;
    }

    private EventSpec inModes(EventSpec event) {
        return allUser || allKernel
                ? event.with(AttrField.EXCLUDE_KERNEL, allUser)
                        .with(AttrField.EXCLUDE_USER, allKernel)
                        .with(EventSpec.Trait.MODES_CHOSEN)
                : event;
    }
}
