package dev.pugmark.analysis.profile;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.machine.image.Location;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.Pipeline;
import dev.pugmark.pass.Summary;
import dev.pugmark.recording.perfdata.Input;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The newest samples of a recording that is still being made. One thread {@link #follow}s it; any may look. */
public final class RollingProfile {
    private static final long SUMMARY_INTERVAL_NANOS = 500_000_000;

    private record Arrival(long nanos, Collector.Collected batch) {}

    private final AnalysisOptions options;
    private final Breakdown detail;
    private final ArrayDeque<Arrival> arrivals = new ArrayDeque<>();
    private final List<Location> locations = new ArrayList<>();
    private final long windowNanos;
    private volatile @Nullable Summary summary;
    private volatile List<Finding> findings = List.of();
    private long endNanos;
    private boolean hasEnded;

    /** A sample is forgotten {@code windowNanos} after it was read. */
    public RollingProfile(AnalysisOptions options, Breakdown detail, long windowNanos) {
        // With one thread, the summary can be taken between two batches.
        this.options = options.withJobs(1);
        this.detail = detail;
        this.windowNanos = windowNanos;
    }

    /** Waits for the header. */
    public OpenRecording open(Input input) {
        return new OpenRecording(input, options);
    }

    /** Returns at the end of the recording, and from then on nothing more is forgotten. */
    public void follow(OpenRecording recording) {
        try (Pipeline<Collector.Collected> pipeline = recording.pass().start(() -> new Collector(detail))) {
            long summarized = 0;
            for (Collector.Collected batch = pipeline.next(); batch != null; batch = pipeline.next()) {
                add(batch);
                if (summary == null || System.nanoTime() - summarized > SUMMARY_INTERVAL_NANOS) {
                    summarized = System.nanoTime();
                    publish(pipeline.joinedSummary());
                }
            }
            publish(pipeline.joinedSummary());
        } finally {
            end();
        }
    }

    /** Null until a sample has come. Its summary is of the whole recording so far. */
    public @Nullable Profile snapshot() {
        Summary known = summary;
        List<Collector.Collected> batches = new ArrayList<>();
        List<Location> all;
        synchronized (this) {
            forget(hasEnded ? endNanos : System.nanoTime());
            arrivals.forEach(arrival -> batches.add(arrival.batch()));
            all = List.copyOf(locations);
        }
        return known == null ? null : Profile.of(options.inline(), detail.subject(), all, batches, known);
    }

    /** Those of the summary, which only the following thread may word. */
    public List<Finding> findings() {
        return findings;
    }

    /** Forgets every sample so far. */
    public synchronized void clear() {
        arrivals.clear();
    }

    private void publish(Summary newest) {
        findings = newest.findings();
        summary = newest;
    }

    private synchronized void add(Collector.Collected batch) {
        locations.addAll(batch.newLocations());
        arrivals.add(new Arrival(System.nanoTime(), batch));
        forget(System.nanoTime());
    }

    private synchronized void end() {
        hasEnded = true;
        endNanos = System.nanoTime();
    }

    private void forget(long now) {
        while (!arrivals.isEmpty() && now - arrivals.getFirst().nanos() > windowNanos) {
            arrivals.removeFirst();
        }
    }
}
