package dev.pugmark.cli.live;

import dev.pugmark.PugmarkException;
import dev.pugmark.cli.Console;
import dev.pugmark.cli.RunsProgram;
import dev.pugmark.linux.event.EventParser;
import dev.pugmark.linux.process.CommandNotRunException;
import dev.pugmark.linux.record.CallGraph;
import dev.pugmark.linux.record.Clock;
import dev.pugmark.linux.record.RecordOptions;
import dev.pugmark.linux.record.Recorder;
import java.nio.channels.Channels;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code pugmark record}. */
@Command(description = "Samples a command, running processes or whole CPUs into a perf.data file.", sortOptions = false)
public class RecordCommand implements RunsProgram {
    @Option(
            names = {"-e", "--event"},
            paramLabel = "EVENTS",
            description = "The events to sample. Default: cycles, or cpu-clock.")
    List<String> events = new ArrayList<>();

    @Option(
            names = {"-F", "--freq"},
            paramLabel = "HZ",
            description = "Samples a second, or max. Default: 4000.")
    @Nullable
    String frequency;

    @Option(
            names = {"-c", "--count"},
            paramLabel = "N",
            description = "Take a sample every N events.")
    @Nullable
    String period;

    @Option(names = "-g", description = "Record stacks by frame pointer.")
    boolean stacks;

    @Option(
            names = "--call-graph",
            paramLabel = "MODE",
            description = "Record stacks: fp[,DEPTH][,defer], dwarf[,SIZE] or lbr.")
    @Nullable
    String callGraph;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "The file to write, or - for standard output. Default: perf.data.")
    String output = "perf.data";

    @Option(
            names = {"-k", "--clockid"},
            paramLabel = "CLOCK",
            description = "The clock for times: mono, raw, real, boot or tai.")
    @Nullable
    String clock;

    @Option(
            names = {"-N", "--no-buildid-cache"},
            description = "Keep no copies of the binaries.")
    boolean noCache;

    @Option(
            names = {"-q", "--quiet"},
            description = "Print nothing but errors.")
    boolean quiet;

    @Mixin
    ScopeOptions scope;

    @CommandLine.Spec
    CommandLine.Model.CommandSpec spec;

    @Override
    public int run(Console console) {
        RecordOptions options = options(console);
        Recorder.Result result;
        try {
            result = new Recorder(options, quiet ? _ -> {} : console::remark).run();
        } catch (CommandNotRunException e) {
            console.remark(e.getMessage());
            return e.status();
        }
        if (!quiet) {
            long kilobytes = (result.bytes() + 1023) / 1024;
            console.remark(
                    "wrote " + result.samples() + " samples to " + (options.stream == null ? output : "standard output")
                            + " (" + (kilobytes < 10_240 ? kilobytes + " kB" : kilobytes / 1024 + " MB") + ")");
        }
        return result.status();
    }

    RecordOptions options(Console console) {
        RecordOptions options = new RecordOptions();
        options.command = scope.command;
        options.scope = scope.scope();
        options.delayMillis = scope.delayMillis;
        options.events = events.isEmpty() ? List.of() : new EventParser().parse(String.join(",", events));
        options.frequency = "max".equals(frequency) ? RecordOptions.HIGHEST_FREQUENCY : positive("-F", frequency);
        options.period = positive("-c", period);
        options.callGraph =
                callGraph != null ? CallGraph.parse(callGraph) : stacks ? CallGraph.FRAME_POINTERS : CallGraph.NONE;
        options.clock = clock == null ? null : Clock.parse(clock);
        options.keepBinaries = !noCache;
        if (output.equals("-")) {
            if (console.outIsTerminal()) {
                throw new PugmarkException("-o - would write a recording to the terminal; pipe it, or name a file");
            }
            options.stream = Channels.newChannel(console.out());
        } else {
            options.output = Path.of(output);
        }
        options.commandLine = new ArrayList<>(List.of(spec.name().split(" ", -1)));
        options.commandLine.addAll(spec.commandLine().getParseResult().originalArgs());
        return options;
    }

    /** The flag's value; 0 if it was not given. */
    private static long positive(String flag, @Nullable String text) {
        try {
            long value = text == null ? 0 : Long.decode(text);
            if (text == null || value > 0) {
                return value;
            }
        } catch (NumberFormatException e) {
            throw new PugmarkException(flag + " needs a whole number, not " + text, e);
        }
        throw new PugmarkException(flag + " needs a number above zero, not " + text);
    }
}
