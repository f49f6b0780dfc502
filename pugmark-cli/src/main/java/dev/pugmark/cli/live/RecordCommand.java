package dev.pugmark.cli.live;

import dev.pugmark.cli.Console;
import dev.pugmark.cli.RunsProgram;
import dev.pugmark.linux.record.RecordOptions;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code pugmark record}. */
@Command(description = "Samples a command, running processes or whole CPUs into a perf.data file.", sortOptions = false)
public final class RecordCommand implements RunsProgram {
    @Mixin
    ThreadOptions running;

    @Mixin
    RecordingFlags flags;

    @Override
    public int run(Console console) {
        return flags.record(
                flags.options(console, running.processes, running.threads, RecordOptions.USUAL_EVENT), console);
    }
}
