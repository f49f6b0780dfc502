package dev.pugmark.cli;

import dev.pugmark.export.text.report.Overview;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(description = "Shows what a recording holds: its header, events, build ids and the counts of its records.")
final class InfoCommand implements Action {
    @Mixin
    private final InputOption recording = new InputOption();

    @Mixin
    private final JsonFlag json = new JsonFlag();

    @Mixin
    private final JobsOption jobs = new JobsOption();

    @Override
    public int run(Console console) {
        try (OpenRecording data = new OpenRecording(
                recording.input(console), AnalysisOptions.defaults().withJobs(jobs.count()))) {
            Overview overview = Progress.during(console, data, true, () -> Overview.of(data));
            console.print(json.isGiven ? overview.toJson() : overview.toText());
            console.report(overview.summary().findings());
        }
        return 0;
    }
}
