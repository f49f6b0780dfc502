package dev.pugmark.cli.live;

import dev.pugmark.linux.record.CallGraph;
import dev.pugmark.linux.record.RecordOptions;
import dev.pugmark.linux.ring.RingSizes;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that say what {@code top} samples. */
public final class TopFlags {
    private static final long DEFAULT_FREQUENCY = 1000;

    @Mixin
    ThreadOptions running;

    @Mixin
    ScopeOptions scope;

    @Option(
            names = {"-F", "--freq"},
            paramLabel = "HZ",
            description = "Samples a second, or max. Default: 1000.")
    @Nullable
    String frequency;

    @Option(
            names = {"-c", "--count"},
            paramLabel = "N",
            description = "Take a sample every N events.")
    @Nullable
    String period;

    @Option(names = "-g", description = "Take stacks by frame pointer.")
    boolean stacks;

    @Option(
            names = "--call-graph",
            paramLabel = "MODE",
            description = "Take stacks: auto[,SIZE], fp[,DEPTH][,defer], dwarf[,SIZE] or lbr.")
    @Nullable
    String callGraph;

    @Option(
            names = {"-m", "--mmap-pages"},
            paramLabel = "SIZE",
            description = "The size of each ring, in pages or with K, M or G.")
    String ringSize = "";

    /** For a recording that leaves nothing behind. */
    public RecordOptions options(Consumer<String> remarks) {
        RecordOptions options = new RecordOptions();
        options.command = scope.command;
        options.scope = scope.scope(
                running.processes, running.threads, running.threads.isEmpty() || !running.processes.isEmpty());
        options.delayMillis = scope.delayMillis;
        options.events = scope.groups(RecordOptions.USUAL_EVENT, List.of());
        options.period = RecordingFlags.positive("-c", period);
        options.frequency = "max".equals(frequency)
                ? RecordOptions.HIGHEST_FREQUENCY
                : frequency == null && period == null ? DEFAULT_FREQUENCY : RecordingFlags.positive("-F", frequency);
        options.callGraph =
                callGraph != null ? CallGraph.parse(callGraph) : stacks ? CallGraph.FRAME_POINTERS : CallGraph.NONE;
        options.ringPages = RingSizes.parsePages(ringSize, remarks);
        options.commandLine = List.of("pugmark", "top");
        options.keepBinaries = false;
        options.catchSignals = false;
        options.extensions.clear();
        return options;
    }
}
