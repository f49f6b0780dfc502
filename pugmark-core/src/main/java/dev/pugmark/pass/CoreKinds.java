package dev.pugmark.pass;

import static java.util.Objects.requireNonNull;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Events;
import dev.pugmark.recording.records.CoreEvent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Joins what a hybrid processor records once for each kind of core. For the thread that orders the records. */
final class CoreKinds {
    private final Events events;
    private final boolean joins;
    private final Map<Event, ClockSpeed> speeds = new HashMap<>();
    /** By its first member, so that a recording under way gives the same event each time. */
    private final Map<Event, Event> joined = new HashMap<>();

    CoreKinds(Events events, boolean joins) {
        this.events = events;
        this.joins = joins;
    }

    /** What the event's samples must be given to; null if their periods are added as they are. */
    @Nullable
    ClockSpeed speedOf(Event event) {
        CoreEvent core = event.core();
        if (joins && core != null && !speeds.containsKey(event)) {
            speeds.put(
                    event,
                    core.isCycles() && groups().stream().anyMatch(group -> group.contains(event))
                            ? new ClockSpeed(event.attr())
                            : null);
        }
        return core == null ? null : speeds.get(event);
    }

    ShownEvents shown(SampleTally quality) {
        Map<Event, ShownEvents.Part> parts = new LinkedHashMap<>();
        List<Finding> findings = new ArrayList<>();
        for (List<Event> group : joins ? groups() : List.<List<Event>>of()) {
            Event whole = joined.computeIfAbsent(
                    group.getFirst(), first -> first.onAllCores(coreOf(first).commonName()));
            List<Event> sampled =
                    group.stream().filter(event -> quality.period(event) > 0).toList();
            boolean isTimed = sampled.stream().allMatch(event -> speed(event) > 0);
            double cycles = sampled.stream().mapToDouble(quality::period).sum();
            double nanos = sampled.stream()
                    .mapToDouble(event -> quality.period(event) / speed(event))
                    .sum();
            StringJoiner shares = new StringJoiner(", ");
            for (Event event : group) {
                // As if all had run at the mean speed, so that the total stays the number of cycles.
                double factor =
                        isTimed && sampled.size() > 1 && sampled.contains(event) ? cycles / nanos / speed(event) : 1;
                parts.put(event, new ShownEvents.Part(whole, factor));
                shares.add(coreOf(event).kind() + " "
                        + Numbers.percent(Math.round(quality.period(event) * factor), (long) cycles));
            }
            if (sampled.size() > 1) {
                findings.add(FindingKind.INFORMATION
                        .that(
                                whole.name(),
                                " is of all kinds of core together, by " + (isTimed ? "time" : "events") + ": "
                                        + shares)
                        .remedy(". --no-hybrid-merge parts them"));
            }
        }
        return new ShownEvents(parts, findings);
    }

    private double speed(Event event) {
        ClockSpeed speed = speeds.get(event);
        return speed == null ? 0 : speed.value();
    }

    /** The sets of two or more events that differ only in their kind of core. */
    private List<List<Event>> groups() {
        Map<String, List<Event>> groups = new LinkedHashMap<>();
        Map<String, Integer> seen = new HashMap<>();
        for (Event event : events.list()) {
            CoreEvent core = event.core();
            if (core != null) {
                // An event that was asked for twice makes two sets.
                int turn = seen.merge(core.kind() + "/" + core.commonName(), 1, Integer::sum);
                groups.computeIfAbsent(turn + "/" + core.commonName(), _ -> new ArrayList<>())
                        .add(event);
            }
        }
        return groups.values().stream().filter(group -> group.size() > 1).toList();
    }

    private static CoreEvent coreOf(Event event) {
        return requireNonNull(event.core());
    }
}
