package dev.pugmark.cli;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.annotate.Annotator;
import dev.pugmark.analysis.annotate.HotFunction;
import dev.pugmark.analysis.annotate.TakenBranches;
import dev.pugmark.analysis.profile.Breakdown;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Input;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        description =
                "Shows a function's source and instructions, with the share of each; from a trace, exact counts and branch rates.",
        sortOptions = false)
final class AnnotateCommand implements Action {
    private static final double DEFAULT_PERCENT_LIMIT = 5;
    private static final int SUGGESTIONS = 5;

    @Parameters(paramLabel = "SYMBOL", arity = "0..1", description = "The function. Default: the hottest ones.")
    private @Nullable String symbol;

    @Option(names = "-s", paramLabel = "SYMBOL", description = "The same as SYMBOL.")
    private @Nullable String flaggedSymbol;

    @Mixin
    private final InputOption recording = new InputOption();

    @Option(
            names = {"-e", "--event"},
            paramLabel = "NAME",
            description = "The event to show. Default: each that has samples.")
    private @Nullable String eventName;

    @Option(
            names = "--percent-limit",
            paramLabel = "PERCENT",
            description = "Without SYMBOL, leave out the functions below this, but never the hottest. Default: 5.")
    private double percentLimit = DEFAULT_PERCENT_LIMIT;

    @Option(
            names = {"--stdio", "--stdio2"},
            description = "Print plain text, as is always done.")
    @SuppressWarnings("UnusedVariable")
    private boolean stdio;

    @Option(names = "-d", paramLabel = "NAMES", description = "The same as --dsos.")
    private @Nullable String binaries;

    @Mixin
    private final AnnotateFlags code = new AnnotateFlags();

    @Mixin
    private final HybridFlag hybrid = new HybridFlag();

    @Mixin
    private final AnalysisFlags analysis = new AnalysisFlags();

    @Override
    public int run(Console console) {
        if (!(percentLimit >= 0 && percentLimit <= 100)) {
            throw new PugmarkException("--percent-limit takes a number from 0 to 100, not " + percentLimit);
        }
        if (binaries != null) {
            analysis.onlyIn(binaries);
        }
        symbol = symbol != null ? symbol : flaggedSymbol;
        Input input = recording.input(console).repeatable();
        AnalysisOptions options =
                analysis.options(input).joiningCores(hybrid.joinsCores()).showing(eventName);
        try (OpenRecording opened = new OpenRecording(input, options)) {
            Annotator annotator = code.annotator(options.givenCode(), () -> TakenBranches.of(opened));
            Profile profile = Progress.during(console, opened, true, () -> Profile.of(opened.pass(), Breakdown.PLACES));
            List<HotFunction> all = new ArrayList<>();
            int shown = 0;
            for (Event event : events(profile)) {
                List<HotFunction> functions = HotFunction.of(profile, context -> context.event() == event);
                long total = profile.summary().quality().period(event);
                for (HotFunction function : choose(functions, total, console)) {
                    console.print(annotator.of(function, event, null, true).toText(event, total));
                    shown++;
                }
                all.addAll(functions);
            }
            annotator.remarks().forEach(console::remark);
            analysis.remarkOn(profile.summary(), console);
            if (shown == 0) {
                throw new PugmarkException(whyNothing(all));
            }
        }
        return 0;
    }

    private List<Event> events(Profile profile) {
        List<Event> all = profile.summary().events();
        List<Event> chosen = all.stream()
                .filter(event -> eventName == null || Selection.isCalled(event, eventName))
                .toList();
        if (chosen.isEmpty() && eventName != null) {
            throw new PugmarkException("there is no event " + eventName + "; choose from "
                    + all.stream().map(Event::name).collect(Collectors.joining(", ")));
        }
        return chosen;
    }

    private List<HotFunction> choose(List<HotFunction> functions, long total, Console console) {
        String name = symbol;
        if (name == null) {
            long large = functions.stream()
                    .filter(function -> function.period() * 100.0 >= percentLimit * total)
                    .count();
            return functions.stream().limit(Math.max(1, large)).toList();
        }
        List<HotFunction> named =
                functions.stream().filter(function -> function.isNamed(name)).toList();
        if (!named.isEmpty()) {
            return named;
        }
        List<HotFunction> hosts =
                functions.stream().filter(function -> function.inlines(name)).toList();
        if (!hosts.isEmpty()) {
            console.remark(name + " was inlined, so the functions that hold it are shown");
        }
        return hosts;
    }

    private String whyNothing(List<HotFunction> functions) {
        if (symbol == null || functions.isEmpty()) {
            return "no sample is in a known function, so there is nothing to annotate";
        }
        String part = symbol.toLowerCase(Locale.ROOT);
        List<String> names = functions.stream()
                .map(function -> function.extent().name())
                .distinct()
                .toList();
        List<String> alike = names.stream()
                .filter(name -> name.toLowerCase(Locale.ROOT).contains(part))
                .toList();
        return "no function named " + symbol + " has samples of its own. "
                + (alike.isEmpty() ? "The hottest: " : "Alike: ")
                + (alike.isEmpty() ? names : alike).stream().limit(SUGGESTIONS).collect(Collectors.joining(", "));
    }
}
