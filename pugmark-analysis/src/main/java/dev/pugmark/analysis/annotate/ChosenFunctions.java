package dev.pugmark.analysis.annotate;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.recording.perfdata.Event;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The functions that {@code annotate} shows.
 *
 * @param symbol null for the hottest, and all others that reach {@code percentLimit}
 * @param eventName null for each event
 */
public record ChosenFunctions(
        @Nullable String symbol, @Nullable String eventName, double percentLimit) {
    private static final int SUGGESTIONS = 5;

    /** Gives each one's listing to {@code out}. Returns why there is none, or else null. */
    public @Nullable String annotate(
            Profile profile, Annotator annotator, Consumer<CharSequence> out, Consumer<Finding> remark) {
        List<HotFunction> all = new ArrayList<>();
        boolean isEmpty = true;
        for (Event event : events(profile)) {
            List<HotFunction> functions = HotFunction.of(profile, context -> context.event() == event);
            long total = profile.summary().quality().period(event);
            List<HotFunction> chosen = choose(functions, total, remark);
            if (chosen.isEmpty() && symbol != null && annotator.isExact(event)) {
                chosen = IdleFunctions.named(symbol, functions);
                if (!chosen.isEmpty()) {
                    remark.accept(FindingKind.INFORMATION.that(symbol, " never ran in what was decoded and chosen"));
                }
            } else if (chosen.isEmpty() && symbol != null && event.layout().hasTakenBranches()) {
                chosen = IdleFunctions.named(symbol, functions).stream()
                        .filter(function -> annotator.hasRanges(function.extent(), event))
                        .toList();
            }
            for (HotFunction function : chosen) {
                out.accept(annotator.of(function, event, null, true).toText(event, total));
                isEmpty = false;
            }
            all.addAll(functions);
        }
        return isEmpty ? whyNothing(all) : null;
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

    private List<HotFunction> choose(List<HotFunction> functions, long total, Consumer<Finding> remark) {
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
            remark.accept(FindingKind.INFORMATION
                    .that(name, " was inlined")
                    .consequence(", so the functions that hold it are shown"));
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
