package dev.pugmark.cli;

import dev.pugmark.export.Format;
import dev.pugmark.export.Selection;
import dev.pugmark.export.Weight;
import dev.pugmark.perfdata.Input;
import dev.pugmark.perfdata.PerfData;
import dev.pugmark.pipeline.AnalysisOptions;
import dev.pugmark.profile.Detail;
import dev.pugmark.profile.Profile;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        description = "Writes a recording's stacks as folded text, or as a flame graph in one HTML file.",
        sortOptions = false)
final class ExportCommand implements Action {
    @Mixin
    private final InputOption recording = new InputOption();

    @Option(names = "--format", required = true, paramLabel = "FORMAT", description = "folded or flamegraph.")
    private String format = "";

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "The file to write. Default: standard output.")
    private String output = "-";

    @Option(
            names = {"-e", "--event"},
            paramLabel = "NAME",
            description = "The event to export. Default: the first that has samples.")
    private @Nullable String event;

    @Option(
            names = "--weight",
            paramLabel = "WEIGHT",
            description = "What a stack counts: samples (the default) or period.")
    private Weight weight = Weight.SAMPLES;

    @Mixin
    private final AnalysisFlags analysis = new AnalysisFlags();

    @Override
    public int run(Console console) {
        Format chosen = Format.named(format);
        Input input = recording.input(console);
        AnalysisOptions options = analysis.options(input);
        Path file = output.equals("-") ? null : Path.of(output);
        if (file != null) {
            ResultFile.check(file, input.path());
        }
        try (PerfData data = input.open()) {
            Profile profile = Progress.during(console, data, true, () -> Profile.of(data, options, Detail.STACKS));
            Selection selection = Selection.of(profile, event, weight);
            if (file == null) {
                chosen.write(selection, console.out());
            } else {
                ResultFile.write(file, out -> chosen.write(selection, out));
            }
            selection.remarks().forEach(console::remark);
            analysis.remarkOn(profile.summary(), console);
        }
        return 0;
    }
}
