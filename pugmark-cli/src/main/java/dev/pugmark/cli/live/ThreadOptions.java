package dev.pugmark.cli.live;

import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The flags that attach to what is running. {@code mem record} has other uses for their letters, as in perf. */
final class ThreadOptions {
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
}
