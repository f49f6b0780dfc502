package dev.pugmark.cli;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.annotate.Annotator;
import dev.pugmark.analysis.annotate.ChosenFunctions;
import dev.pugmark.analysis.branches.EventBranches;
import dev.pugmark.analysis.profile.Breakdown;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.perfdata.Input;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description =
                "Shows a function's source and instructions, with the share of each; from a trace, exact counts and branch rates.")
final class AnnotateCommand implements Action {
    private static final double DEFAULT_PERCENT_LIMIT = 5;

    @Parameters(paramLabel = "SYMBOL", arity = "0..1", description = "The function. Default: the hottest ones.")
    private @Nullable String symbol;

    @Option(names = "-s", paramLabel = "SYMBOL", description = "The same as SYMBOL.")
    private @Nullable String flaggedSymbol;

    @Mixin
    private final InputOption recording = new InputOption();

    @Mixin
    private final EventOption event = new EventOption();

    @Option(names = "--stdio2", description = "The same as --stdio.")
    @SuppressWarnings("UnusedVariable")
    private boolean stdio;

    @Mixin
    private final AnnotateFlags code = new AnnotateFlags();

    @Mixin
    private final RowFlags analysis = new RowFlags();

    @Override
    public int run(Console console) {
        ChosenFunctions chosen = new ChosenFunctions(
                symbol != null ? symbol : flaggedSymbol, event.name, analysis.percentLimit(DEFAULT_PERCENT_LIMIT));
        Input input = recording.input(console).repeatable();
        AnalysisOptions options = analysis.options(input).showing(event.name);
        try (OpenRecording opened = new OpenRecording(input, options)) {
            Annotator annotator = code.annotator(options.givenCode(), new EventBranches(opened));
            Profile profile = Progress.during(console, opened, true, () -> Profile.of(opened.pass(), Breakdown.PLACES));
            String whyNothing = chosen.annotate(profile, annotator, console::print, console::report);
            console.report(annotator.findings());
            analysis.remarkOn(profile.summary(), console);
            if (whyNothing != null) {
                throw new PugmarkException(whyNothing);
            }
        }
        return 0;
    }
}
