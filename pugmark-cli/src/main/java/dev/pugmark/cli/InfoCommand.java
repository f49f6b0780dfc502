package dev.pugmark.cli;

import dev.pugmark.export.text.report.Overview;
import dev.pugmark.recording.perfdata.PerfData;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        description = "Shows what a recording holds: its header, events, build ids and the counts of its records.",
        sortOptions = false)
final class InfoCommand implements Action {
    @Mixin
    private final InputOption recording = new InputOption();

    @Option(names = "--json", description = "Print one JSON object.")
    private boolean json;

    @Mixin
    private final JobsOption jobs = new JobsOption();

    @Override
    public int run(Console console) {
        try (PerfData data = recording.input(console).open()) {
            Overview overview = Progress.during(console, data, true, () -> Overview.of(data, jobs.count()));
            console.print(json ? overview.toJson() : overview.toText());
            overview.summary().remarks().forEach(console::remark);
        }
        return 0;
    }
}
