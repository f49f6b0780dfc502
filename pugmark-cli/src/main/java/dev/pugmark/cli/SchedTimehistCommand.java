package dev.pugmark.cli;

import dev.pugmark.base.bytes.Failures;
import dev.pugmark.export.text.sched.TimeHistory;
import dev.pugmark.pass.SampleFilter;
import dev.pugmark.pass.TimeRanges;
import dev.pugmark.recording.perfdata.Input;
import java.util.EnumSet;
import java.util.Map;
import java.util.Set;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Prints each turn of a thread on a CPU, with the wait before it.")
final class SchedTimehistCommand implements Action {
    @Mixin
    private final InputOption recording = new InputOption();

    @Option(
            names = {"-s", "--summary"},
            description = "Print only the sums for each thread and CPU.")
    private boolean onlySummary;

    @Option(
            names = {"-S", "--with-summary"},
            description = "Print the turns, and then the sums.")
    private boolean withSummary;

    @Option(
            names = {"-w", "--wakeups"},
            description = "Print wake-ups too.")
    private boolean wakeUps;

    @Option(
            names = {"-M", "--migrations"},
            description = "Print moves between CPUs too.")
    private boolean migrations;

    @Option(
            names = {"-n", "--next"},
            description = "Name the thread that ran next.")
    private boolean next;

    @Option(names = "--state", description = "Show the state in which each thread left, and sum the waits by it.")
    private boolean state;

    @Option(
            names = {"-g", "--call-graph"},
            description = "Print the stacks that were recorded, as is the default.")
    private boolean stacks;

    @Option(names = "--no-call-graph", description = "Print no stacks.")
    private boolean noStacks;

    @Option(names = "--max-stack", paramLabel = "N", description = "Print about N frames of a stack. Default: 5.")
    private int maxStack = 5;

    @Option(
            names = {"-p", "--pid"},
            paramLabel = "IDS",
            description = "Only these processes.")
    private String pids = "";

    @Option(
            names = {"-t", "--tid"},
            paramLabel = "IDS",
            description = "Only these threads.")
    private String tids = "";

    @Option(
            names = {"-C", "--cpu"},
            paramLabel = "CPUS",
            description = "Only these CPUs, as in 0,2-3.")
    private String cpus = "";

    @Option(names = "--time", paramLabel = "RANGE", description = "Only this time: START,STOP in seconds, or 10%%/2.")
    private String time = "";

    @Mixin
    private final SymbolFlags sources = new SymbolFlags();

    @Override
    public int run(Console console) {
        Failures.refuseIf(maxStack < 0, "--max-stack takes a number of frames, not " + maxStack);
        Failures.refuseIf(
                onlySummary && (wakeUps || migrations || next), "-s prints only the sums; use -S with -w, -M or -n");
        Input input = recording.input(console);
        SampleFilter filter = new SampleFilter(
                Set.of(),
                Lists.numbers("--pid", pids),
                Lists.numbers("--tid", tids),
                Lists.numbers("--cpu", cpus),
                TimeRanges.parse(time, input),
                Set.of(),
                Set.of());
        Failures.refuseIf(filter.times().size() > 1, "--time takes one range here");
        Set<TimeHistory.Part> parts = EnumSet.noneOf(TimeHistory.Part.class);
        Map.of(
                        TimeHistory.Part.TURNS, !onlySummary,
                        TimeHistory.Part.SUMMARY, onlySummary || withSummary,
                        TimeHistory.Part.STATE, state,
                        TimeHistory.Part.NEXT, next,
                        TimeHistory.Part.WAKE_UPS, wakeUps,
                        TimeHistory.Part.MIGRATIONS, migrations)
                .forEach((part, isChosen) -> parts.addAll(isChosen ? Set.of(part) : Set.of()));
        return InputOption.withTrace(input, sources, console, opened -> {
            TimeHistory.print(opened, parts, filter, noStacks && !stacks ? 0 : maxStack, console.out());
            return 0;
        });
    }
}
