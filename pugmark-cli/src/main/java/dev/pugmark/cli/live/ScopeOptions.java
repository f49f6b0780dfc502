package dev.pugmark.cli.live;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.host.Cpus;
import dev.pugmark.linux.open.Scope;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The flags that say what is measured. */
final class ScopeOptions {
    @Option(
            names = {"-p", "--pid"},
            split = ",",
            paramLabel = "PID",
            description = "Measure running processes.")
    List<Integer> processes = new ArrayList<>();

    @Option(
            names = {"-t", "--tid"},
            split = ",",
            paramLabel = "TID",
            description = "Measure running threads.")
    List<Integer> threads = new ArrayList<>();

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
            names = {"-i", "--no-inherit"},
            description = "Leave out new threads and child processes.")
    boolean noInherit;

    @Option(
            names = {"-D", "--delay"},
            paramLabel = "MS",
            description = "Start measuring after this many milliseconds.")
    long delayMillis;

    @Parameters(paramLabel = "COMMAND", description = "The command to run. With -p, -t, -a or -C it sets the duration.")
    List<String> command = new ArrayList<>();

    /** With nothing named, it is the whole machine, as in perf. */
    Scope scope() {
        boolean attached = !processes.isEmpty() || !threads.isEmpty();
        if (attached && (allCpus || cpus != null)) {
            throw new PugmarkException("-p and -t follow threads, and -a and -C measure whole CPUs; choose one kind");
        }
        List<Integer> wholeCpus = cpus != null
                ? Cpus.chosen(cpus)
                : allCpus || (!attached && command.isEmpty()) ? Cpus.online() : List.of();
        return new Scope(processes, threads, wholeCpus, !noInherit);
    }
}
