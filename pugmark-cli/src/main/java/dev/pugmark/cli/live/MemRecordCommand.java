package dev.pugmark.cli.live;

import dev.pugmark.cli.Console;
import dev.pugmark.cli.RunsProgram;
import dev.pugmark.linux.event.Sysfs;
import dev.pugmark.linux.record.MemoryEvents;
import dev.pugmark.linux.record.RecordOptions;
import dev.pugmark.recording.records.SampleType;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code pugmark mem record}. */
@Command(description = "Samples memory accesses with what the machine has: PEBS, IBS or SPE, else minor faults.")
public final class MemRecordCommand implements RunsProgram {
    enum Access {
        LOAD,
        STORE
    }

    @Option(
            names = {"-t", "--type"},
            split = ",",
            paramLabel = "ACCESS",
            description = "load, store or both. Default: both.")
    List<Access> accesses = new ArrayList<>();

    @Option(names = "--ldlat", paramLabel = "CYCLES", description = "Sample only loads that take at least this long.")
    int latency;

    @Option(names = "-p", description = "The same as --phys-data.")
    boolean physicalAddresses;

    @Option(names = "--pid", split = ",", paramLabel = "PID", description = "Measure running processes.")
    List<Integer> processes = new ArrayList<>();

    @Option(names = "--tid", split = ",", paramLabel = "TID", description = "Measure running threads.")
    List<Integer> threads = new ArrayList<>();

    @Mixin
    RecordingFlags flags;

    @Override
    public int run(Console console) {
        MemoryEvents chosen = MemoryEvents.choose(
                Sysfs.live(),
                accesses.isEmpty() || accesses.contains(Access.LOAD),
                accesses.isEmpty() || accesses.contains(Access.STORE),
                latency);
        RecordOptions options = flags.options(console, processes, threads, chosen.events());
        options.sampleFields |= SampleType.ADDR
                | SampleType.DATA_SRC
                | SampleType.WEIGHT
                | SampleType.CPU
                | (physicalAddresses ? SampleType.PHYS_ADDR : 0);
        if (flags.scope.events.isEmpty()) {
            boolean unmet = !chosen.hardware() && (latency != 0 || !accesses.isEmpty());
            flags.remarks(console)
                    .accept(chosen.description() + (unmet ? "; -t and --ldlat do not apply to them" : ""));
            if (!chosen.hardware() && options.frequency == 0 && options.period == 0) {
                options.period = 1;
            }
        }
        return flags.record(options, console);
    }
}
