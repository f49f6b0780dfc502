package dev.pugmark.cli.live;

import dev.pugmark.PugmarkException;
import dev.pugmark.cli.Console;
import dev.pugmark.linux.record.CallGraph;
import dev.pugmark.linux.record.Clock;
import dev.pugmark.linux.record.RecordOptions;
import dev.pugmark.linux.record.Recorder;
import dev.pugmark.linux.record.SwitchOutput;
import dev.pugmark.linux.ring.RingSizes;
import java.nio.channels.Channels;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that {@code record} and {@code mem record} share, and the running of the recorder. */
final class RecordingFlags {
    private static final int HIGHEST_ZSTD_LEVEL = 22;

    @Mixin
    ScopeOptions scope;

    @Mixin
    RateFlags rate;

    @Mixin
    ControlFlag control;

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

    @Mixin
    SampleOptions fields;

    @Option(names = "--switch-events", description = "Record context switches.")
    boolean switchEvents;

    @Option(
            names = "--off-cpu",
            description = "Record where threads wait, too. Stacks are then auto unless a flag chooses.")
    boolean offCpu;

    @Option(names = "--kcore", description = "Save the kernel's live code, as is done whenever the kernel is traced.")
    boolean keepsKernelCode;

    @Option(names = "--per-thread", description = "Use a ring for each thread, not each CPU; new threads are left out.")
    boolean perThread;

    @Option(
            names = {"-m", "--mmap-pages"},
            paramLabel = "SIZE[,AUX]",
            description = "The size of each ring and AUX area, in pages or with K, M or G.")
    String ringSizes = "";

    @Option(names = "--overwrite", description = "Keep only the newest samples that fit in the rings.")
    boolean overwrite;

    @Option(
            names = "--switch-output",
            arity = "0..1",
            fallbackValue = "signal",
            preprocessor = AttachedValue.class,
            paramLabel = "WHEN",
            description = "Start a new file at SIGUSR2, a size (100M) or a time (30s).")
    @Nullable
    String switchOutput;

    @Option(
            names = {"-z", "--compression-level"},
            arity = "0..1",
            fallbackValue = "1",
            preprocessor = AttachedValue.class,
            paramLabel = "LEVEL",
            description = "Compress with zstd, at level 1 to 22.")
    int compression;

    @Option(
            names = {"-N", "--no-buildid-cache"},
            description = "Keep no copies of the binaries.")
    boolean noCache;

    @Option(
            names = {"--no-bpf-event", "--buildid-mmap"},
            hidden = true,
            description = "These ask for what is always done.")
    boolean alwaysSo;

    @Option(
            names = {"-q", "--quiet"},
            description = "Print nothing but errors.")
    boolean quiet;

    @CommandLine.Spec(CommandLine.Spec.Target.MIXEE)
    CommandLine.Model.CommandSpec spec;

    /** With {@code -t} alone new threads are left out, as in perf. Without {@code usualEvents}, the call graph chooses. */
    RecordOptions options(
            Console console, List<Integer> processes, List<Integer> threads, @Nullable String usualEvents) {
        RecordOptions options = new RecordOptions();
        options.command = scope.command;
        options.scope = scope.scope(processes, threads, threads.isEmpty() || !processes.isEmpty());
        options.delayMillis = scope.delayMillis;
        options.control = control.channel(scope.delayMillis, remarks(console));
        options.offCpu = offCpu;
        rate.applyTo(options);
        if (offCpu && options.callGraph.equals(CallGraph.NONE)) {
            options.callGraph = CallGraph.parse("auto");
        }
        options.events = scope.groups(usualEvents != null ? usualEvents : options.callGraph.usualEvent(), List.of());
        options.mayUseTimer = usualEvents == null && !scope.choosesEvents();
        options.clock = clock == null ? null : Clock.parse(clock);
        options.keepBinaries = !noCache;
        options.switchEvents = switchEvents;
        options.keepsKernelCode = keepsKernelCode;
        options.perThread = perThread;
        options.overwrite = overwrite;
        fields.applyTo(options);
        String[] sizes = ringSizes.split(",", 2);
        options.ringPages = RingSizes.parsePages(sizes[0], remarks(console));
        options.auxPages = sizes.length > 1 ? RingSizes.parsePages(sizes[1], remarks(console)) : 0;
        chooseOutput(options, console);
        options.commandLine = new ArrayList<>(List.of(spec.name().split(" ", -1)));
        options.commandLine.addAll(spec.commandLine().getParseResult().originalArgs());
        return options;
    }

    Consumer<String> remarks(Console console) {
        return quiet ? _ -> {} : console::remark;
    }

    int record(RecordOptions options, Console console) {
        Recorder.Result result = new Recorder(options, remarks(console)).run();
        String trace = result.traceBytes() == 0 ? "" : " and " + size(result.traceBytes()) + " of trace";
        String place =
                options.switchOutput != null ? "in all" : "to " + (options.stream == null ? output : "standard output");
        remarks(console)
                .accept("wrote " + result.samples() + " samples" + trace + " " + place + " (" + size(result.bytes())
                        + ")");
        return result.status();
    }

    private void chooseOutput(RecordOptions options, Console console) {
        if (compression < 0 || compression > HIGHEST_ZSTD_LEVEL) {
            throw new PugmarkException("-z takes a level from 1 to " + HIGHEST_ZSTD_LEVEL + ", not " + compression);
        }
        options.compression = compression;
        options.switchOutput = switchOutput == null ? null : SwitchOutput.parse(switchOutput);
        if (!output.equals("-")) {
            options.output = Path.of(output);
        } else if (console.outIsTerminal()) {
            throw new PugmarkException("-o - would write a recording to the terminal; pipe it, or name a file");
        } else {
            options.stream = Channels.newChannel(console.out());
        }
    }

    private static String size(long bytes) {
        long kilobytes = (bytes + 1023) / 1024;
        return kilobytes < 10_240 ? kilobytes + " kB" : kilobytes / 1024 + " MB";
    }
}
