package dev.pugmark.export;

import dev.pugmark.PugmarkException;
import dev.pugmark.perfdata.Event;
import dev.pugmark.pipeline.Summary;
import dev.pugmark.profile.NamedProfile;
import dev.pugmark.profile.Profile;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The part of a profile that is exported: the samples of one event. Adding up different events would mean nothing.
 *
 * @param event null if there are no samples
 */
public record Selection(Profile profile, @Nullable Event event, Weight weight, List<String> remarks) {
    /** With no name, the first event that has samples. A name may leave out the modifiers. */
    public static Selection of(Profile profile, @Nullable String name, Weight weight) {
        Summary summary = profile.summary();
        List<Event> all = summary.data().header().events().list();
        List<Event> sampled = all.stream()
                .filter(event -> summary.quality().samples(event) > 0)
                .toList();
        if (name != null) {
            Event named = all.stream()
                    .filter(event -> event.name().equals(name))
                    .findFirst()
                    .or(() -> all.stream()
                            .filter(event -> event.name().startsWith(name + ":"))
                            .findFirst())
                    .orElseThrow(() ->
                            new PugmarkException("the recording has no event " + name + "; it has " + names(all)));
            return new Selection(profile, named, weight, List.of());
        }
        List<String> remarks = sampled.size() < 2
                ? List.of()
                : List.of(
                        "only " + sampled.getFirst().name() + " is exported; --event chooses among " + names(sampled));
        return new Selection(profile, sampled.isEmpty() ? null : sampled.getFirst(), weight, remarks);
    }

    /** The weight of an entry; 0 if it is another event's. */
    long weightOf(NamedProfile<?> named, int entry) {
        if (named.contextOf(entry).event() != event) {
            return 0;
        }
        return weight == Weight.SAMPLES
                ? named.counts().samples(entry)
                : named.counts().period(entry);
    }

    private static String names(List<Event> events) {
        return events.stream().map(Event::name).collect(Collectors.joining(", "));
    }
}
