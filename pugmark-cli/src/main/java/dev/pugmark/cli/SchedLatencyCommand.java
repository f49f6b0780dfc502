package dev.pugmark.cli;

import dev.pugmark.analysis.sched.Latencies;
import dev.pugmark.export.text.sched.LatencyTable;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(description = "Shows how long threads waited for a CPU once they were ready to run.")
final class SchedLatencyCommand implements Action {
    @Mixin
    private final InputOption recording = new InputOption();

    @Option(
            names = {"-s", "--sort"},
            split = ", *",
            splitSynopsisLabel = ",",
            paramLabel = "KEY",
            description = "Sort by avg, max, switch, runtime or pid. Default: the first four.")
    private List<Latencies.Key> order = new ArrayList<>();

    @Option(
            names = {"-p", "--pids"},
            description = "A row for each thread, not for each name.")
    private boolean byThread;

    @Option(
            names = {"-C", "--CPU"},
            paramLabel = "CPUS",
            description = "Only what happened on these CPUs, as in 0,2-3.")
    private String cpus = "";

    @Override
    public int run(Console console) {
        IntSet chosen = Lists.numbers("--CPU", cpus);
        List<Latencies.Key> keys =
                order.isEmpty() ? List.of(Latencies.Key.values()).subList(0, 4) : order;
        return InputOption.withTrace(recording.input(console), new SymbolFlags(), console, opened -> {
            console.print(LatencyTable.of(Latencies.of(opened, chosen, byThread, keys)));
            return 0;
        });
    }
}
