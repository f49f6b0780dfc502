package dev.pugmark.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

final class EventOption {
    @Option(
            names = {"-e", "--event"},
            paramLabel = "NAME",
            description = "The event to show. Default: the first that has samples; in annotate, each.")
    @Nullable
    String name;
}
