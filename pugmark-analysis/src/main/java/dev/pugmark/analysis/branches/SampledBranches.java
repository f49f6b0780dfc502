package dev.pugmark.analysis.branches;

import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.Pipeline;
import dev.pugmark.pass.SampleFilter;
import dev.pugmark.pass.Summary;
import dev.pugmark.pass.Timing;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.trace.samples.Itrace;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * What the samples of one pass say about the code.
 *
 * @param byEvent for each event that has samples, as it is shown, in the order of the recording
 */
public record SampledBranches(Map<Event, BranchProfile> byEvent, Summary summary) {
    /** A trace gives only the samples that {@code --itrace} asks for. */
    public static SampledBranches of(OpenRecording recording, SampleFilter filter) {
        AnalysisOptions options =
                recording.options().inlining(false).with(filter).with(Timing.RECORDED);
        options =
                options.itrace().has(Itrace.Choice.EXACT) && recording.hasTrace() ? options.with(Itrace.OFF) : options;
        Map<Event, BranchProfile> recorded = new ConcurrentHashMap<>();
        List<SampleCounter> counters = new ArrayList<>();
        Summary summary;
        try (Pipeline<Boolean> pipeline = recording.pass(options).start(() -> {
            counters.add(new SampleCounter(event -> recorded.computeIfAbsent(event, _ -> new BranchProfile())));
            return counters.getLast();
        })) {
            while (pipeline.next() != null) {
                // The counters keep what they found.
            }
            summary = pipeline.joinedSummary();
        }
        counters.forEach(SampleCounter::flush);
        Map<Event, BranchProfile> shown = new LinkedHashMap<>();
        for (Event event : summary.data().header().events().list()) {
            BranchProfile profile = recorded.get(event);
            BranchProfile joined =
                    profile == null ? null : shown.putIfAbsent(summary.shown().of(event), profile);
            if (profile != null && joined != null) {
                joined.add(profile);
            }
        }
        return new SampledBranches(shown, summary);
    }
}
