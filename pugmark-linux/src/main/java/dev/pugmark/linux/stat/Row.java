package dev.pugmark.linux.stat;

import dev.pugmark.linux.count.Tally;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.recording.records.AttrField;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One line of output: an event in one place, as the mean of all runs.
 *
 * @param cpus how many CPUs it adds up
 * @param value the count in the event's unit
 * @param noisePercent the standard error of the mean
 * @param metric a figure derived from it and another event; null if there is none
 */
record Row(
        String name,
        EventSpec spec,
        Place place,
        int cpus,
        State state,
        double value,
        long runningNanos,
        double runningPercent,
        double noisePercent,
        @Nullable Metric metric) {
    enum State {
        COUNTED,
        NOT_COUNTED,
        NOT_SUPPORTED
    }

    static List<Row> of(List<Period> runs) {
        List<Row> rows = new ArrayList<>();
        List<Tally> tallies = runs.getFirst().tallies();
        Places places = runs.getFirst().places();
        for (int event = 0; event < tallies.size(); event++) {
            int first = rows.size();
            for (Place place : places.all()) {
                if (places.width(event, place) > 0) {
                    rows.add(of(runs, event, place));
                }
            }
            if (places.kind() == Aggregation.THREAD) {
                rows.subList(first, rows.size())
                        .sort(Comparator.comparingDouble(Row::value).reversed());
            }
        }
        if (places.kind().groupsCpus()) {
            rows.sort(Comparator.comparing(Row::place));
        }
        return rows;
    }

    private static Row of(List<Period> runs, int event, Place place) {
        Tally tally = runs.getFirst().tallies().get(event);
        double[] counts = new double[runs.size()];
        long enabled = 0;
        long running = 0;
        boolean evicted = false;
        for (int run = 0; run < counts.length; run++) {
            counts[run] = runs.get(run).estimate(event, place);
            enabled += tally.enabled(runs.get(run).on(place));
            running += tally.running(runs.get(run).on(place));
            evicted |= tally.events().getFirst().leader().spec().attr().is(AttrField.PINNED)
                    && tally.running(runs.get(run).on(place)) == 0;
        }
        State state = running > 0 && !evicted
                ? State.COUNTED
                : tally.events().getFirst().refusal() != null ? State.NOT_SUPPORTED : State.NOT_COUNTED;
        Spread spread = Spread.of(counts);
        return new Row(
                tally.name(),
                tally.spec(),
                place,
                runs.getFirst().places().width(event, place),
                state,
                spread.mean() * tally.spec().scale(),
                running / runs.size(),
                running == enabled ? 100 : 100.0 * running / enabled,
                spread.errorPercent(),
                state == State.COUNTED ? Metric.of(runs, event, place) : null);
    }
}
