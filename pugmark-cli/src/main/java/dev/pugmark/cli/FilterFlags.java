package dev.pugmark.cli;

import dev.pugmark.pass.SampleFilter;
import java.util.List;
import picocli.CommandLine.Option;

/** The flags that choose by process, thread, CPU and time. */
final class FilterFlags {
    @Option(names = "--pid", paramLabel = "IDS", description = "Only these processes.")
    String pids = "";

    @Option(names = "--tid", paramLabel = "IDS", description = "Only these threads.")
    String tids = "";

    @Option(
            names = {"-C", "--cpu"},
            paramLabel = "CPUS",
            description = "Only these CPUs, as in 0,2-3.")
    String cpus = "";

    @Option(
            names = "--time",
            paramLabel = "RANGES",
            description =
                    "Only these times: START,STOP in seconds, or in nanoseconds as sql prints them. Of samples also 10%/2, or 0%-30%.")
    String times = "";

    SampleFilter filter(List<SampleFilter.TimeRange> ranges, String comms, String dsos, String symbols) {
        return new SampleFilter(
                Lists.names(comms),
                Lists.numbers("--pid", pids),
                Lists.numbers("--tid", tids),
                Lists.numbers("--cpu", cpus),
                ranges,
                Lists.names(dsos),
                Lists.names(symbols));
    }

    /** Those that were given, each after a space. */
    String given() {
        return flag("--pid", pids) + flag("--tid", tids) + flag("--cpu", cpus) + flag("--time", times);
    }

    private static String flag(String name, String value) {
        return value.isEmpty() ? "" : " " + name + " " + value;
    }
}
