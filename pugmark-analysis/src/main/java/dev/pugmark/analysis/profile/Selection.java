package dev.pugmark.analysis.profile;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.pass.SampleTally;
import dev.pugmark.pass.Summary;
import dev.pugmark.recording.perfdata.Event;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The part of a profile that is exported: the samples of one event. Adding up different events would mean nothing.
 *
 * @param event null if there are no samples
 */
public record Selection(Profile profile, @Nullable Event event, Measure weight, List<Finding> findings) {

    /** With no name, the first event that has samples. A name may leave out the terms and modifiers. */
    public static Selection of(Profile profile, @Nullable String name, Measure weight) {
        Summary summary = profile.summary();
        List<Event> all = summary.events();
        List<Event> sampled = sampled(profile);
        if (name != null) {
            Event named = all.stream()
                    .filter(event -> event.name().equals(name))
                    .findFirst()
                    .or(() ->
                            all.stream().filter(event -> isCalled(event, name)).findFirst())
                    .orElseThrow(() -> new PugmarkException(
                            summary.data().input().name() + " has no event " + name + "; it has " + names(all)));
            return new Selection(profile, named, weight, List.of());
        }
        List<Finding> findings = sampled.size() < 2
                ? List.of()
                : List.of(FindingKind.LEFT_OUT
                        .about(names(sampled), "only " + sampled.getFirst().name() + " is exported")
                        .remedy("; --event chooses among " + names(sampled)));
        return new Selection(profile, sampled.isEmpty() ? null : sampled.getFirst(), weight, findings);
    }

    /** Whether a name is the event's, with or without its terms and modifiers. */
    public static boolean isCalled(Event event, String name) {
        return event.name().equals(name)
                || event.name().startsWith(name + ":")
                || event.name().startsWith(name + "/");
    }

    /** The weight of an entry; 0 if it is another event's. */
    public long weightOf(NamedProfile<?> named, int entry) {
        return named.contextOf(entry).event() == event ? named.counts().of(weight, entry) : 0;
    }

    /** The weight of a row of the profile's log. */
    public long weightOf(int row) {
        return weight == Measure.SAMPLES
                ? profile.log().samples(row)
                : profile.log().period(row);
    }

    /** Whether the event's periods are nanoseconds. */
    public boolean isTime() {
        return event != null && event.unit() == Event.Unit.NANOSECONDS;
    }

    public long meanPeriod() {
        SampleTally quality = profile.summary().quality();
        return event == null ? 0 : quality.period(event) / Math.max(1, quality.samples(event));
    }

    /** What an export with times has to say about them. */
    public List<Finding> timeFindings() {
        long resolution = profile.log().resolution();
        return resolution == 0
                ? List.of()
                : List.of(FindingKind.LEFT_OUT
                        .about(
                                "times",
                                "there are so many samples that equal ones within " + Math.ceilDiv(resolution, 1000)
                                        + " us were given one time")
                        .consequence("; totals are exact")
                        .remedy(". Choose a part with --time to keep all times"));
    }

    /** Those on the event, and those on times. */
    public List<Finding> findingsWithTimes() {
        return Stream.concat(findings.stream(), timeFindings().stream()).toList();
    }

    public static List<Event> sampled(Profile profile) {
        Summary summary = profile.summary();
        return summary.events().stream()
                .filter(event -> summary.quality().samples(event) > 0)
                .toList();
    }

    public static String names(List<Event> events) {
        return events.stream().map(Event::name).collect(Collectors.joining(", "));
    }
}
