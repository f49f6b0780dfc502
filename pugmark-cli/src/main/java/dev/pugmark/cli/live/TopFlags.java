package dev.pugmark.cli.live;

import dev.pugmark.linux.record.JitOptions;
import dev.pugmark.linux.record.RecordOptions;
import dev.pugmark.linux.ring.RingSizes;
import java.util.List;
import java.util.function.Consumer;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that say what {@code top} samples. */
public final class TopFlags {
    private static final long DEFAULT_FREQUENCY = 1000;

    @Mixin
    ThreadOptions running;

    @Mixin
    ScopeOptions scope;

    @Mixin
    RateFlags rate;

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
        rate.applyTo(options);
        JitOptions.unwindIfNeeded(options);
        options.events = scope.groups(options.callGraph.usualEvent(), List.of());
        options.mayUseTimer = !scope.choosesEvents();
        options.usualFrequency = DEFAULT_FREQUENCY;
        options.ringPages = RingSizes.parsePages(ringSize, remarks);
        options.commandLine = List.of("pugmark", "top");
        options.keepBinaries = false;
        options.catchSignals = false;
        options.extensions.clear();
        return options;
    }
}
