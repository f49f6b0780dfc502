package dev.pugmark.cli.live;

import dev.pugmark.base.bytes.Failures;
import dev.pugmark.cli.Console;
import dev.pugmark.cli.RunsProgram;
import dev.pugmark.linux.record.RecordOptions;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code pugmark record}. */
@Command(description = "Samples a command, running processes or whole CPUs into a perf.data file.")
public final class RecordCommand implements RunsProgram {
    @Mixin
    ThreadOptions running;

    @Mixin
    RecordingFlags flags;

    @Option(
            names = {"-S", "--snapshot"},
            arity = "0..1",
            fallbackValue = "e",
            preprocessor = AttachedValue.class,
            paramLabel = "e",
            description = "With Intel PT or CoreSight, write only the newest trace, at each SIGUSR2 and at the end.")
    @Nullable
    String snapshot;

    @Option(
            names = "--filter",
            paramLabel = "FILTER",
            description = "With Intel PT or CoreSight, trace only this code, as in 'filter main @ ./program'.")
    List<String> filters = new ArrayList<>();

    @Override
    public int run(Console console) {
        RecordOptions options = flags.options(console, running.processes, running.threads, null);
        Failures.refuseIf(
                snapshot != null && !snapshot.equals("e"),
                "-S takes no value but e; set the size of a snapshot with -m, as in -m,1M");
        options.snapshot = snapshot != null;
        options.addressFilter = String.join(",", filters);
        return flags.record(options, console);
    }
}
