package dev.pugmark.cli.live;

import static dev.pugmark.base.bytes.Failures.refuseIf;

import dev.pugmark.cli.Console;
import dev.pugmark.cli.RunsProgram;
import dev.pugmark.linux.stat.Aggregation;
import dev.pugmark.linux.stat.Stat;
import dev.pugmark.linux.stat.StatOptions;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code pugmark stat}. */
@Command(description = "Counts events while a command, running processes or whole CPUs work.")
public final class StatCommand implements RunsProgram {
    @Mixin
    ThreadOptions running;

    @Mixin
    ScopeOptions scope;

    @Option(
            names = {"-r", "--repeat"},
            paramLabel = "N",
            description = "Run the command N times, and give the mean and its error.")
    int repeats = 1;

    @Option(
            names = {"-I", "--interval-print"},
            paramLabel = "MS",
            description = "Print the counts at this interval.")
    long intervalMillis;

    @Option(names = "--interval-count", paramLabel = "N", description = "Stop after N intervals.")
    int intervalCount;

    @Option(
            names = "--timeout",
            paramLabel = "MS",
            description = "Stop after this many milliseconds, and end the command.")
    @Nullable
    Long timeoutMillis;

    @Mixin
    ControlFlag control;

    @Option(
            names = {"-A", "--no-aggr"},
            description = "Print a line for each CPU.")
    boolean perCpu;

    @Option(names = "--per-core", description = "Print a line for each core.")
    boolean perCore;

    @Option(names = "--per-socket", description = "Print a line for each socket.")
    boolean perSocket;

    @Option(names = "--per-thread", description = "Print a line for each thread of -p or -t.")
    boolean perThread;

    @Option(names = "--hybrid-merge", description = "Add up the kinds of core of a hybrid processor.")
    boolean mergeCores;

    @Option(
            names = {"-d", "--detailed"},
            description = "Add cache events; up to three times for more.")
    boolean[] detail = {};

    @Mixin
    StatOutput output;

    @Override
    public int run(Console console) {
        refuseIf(
                repeats < 1 || intervalMillis < 0 || intervalCount < 0 || (intervalCount > 0 && intervalMillis == 0),
                "-r, -I and --interval-count need numbers above zero, and the last needs -I");
        refuseIf(timeoutMillis != null && timeoutMillis < 1, "--timeout needs a number of milliseconds above zero");
        StatOptions options = new StatOptions();
        options.command = scope.command;
        options.scope = scope.scope(running.processes, running.threads, true);
        options.events = scope.groups(
                StatOptions.usualEvents(options.scope.isCpuWide()), StatOptions.detailedEvents(detail.length));
        options.repeats = repeats;
        options.intervalMillis = intervalMillis;
        options.intervalCount = intervalCount;
        options.delayMillis = scope.delayMillis;
        options.timeoutMillis = timeoutMillis == null ? 0 : timeoutMillis;
        options.control = control.channel(scope.delayMillis, output.remarks(console));
        options.aggregation = aggregation();
        options.mergeCores = mergeCores;
        return new Stat(options, output.layout(), output.open(console), output.remarks(console)).run();
    }

    private Aggregation aggregation() {
        refuseIf(
                Collections.frequency(List.of(perCpu, perCore, perSocket, perThread), true) > 1,
                "-A, --per-core, --per-socket and --per-thread exclude each other; choose one");
        return perCpu
                ? Aggregation.CPU
                : perCore
                        ? Aggregation.CORE
                        : perSocket ? Aggregation.SOCKET : perThread ? Aggregation.THREAD : Aggregation.ALL;
    }
}
