package dev.pugmark.jmh;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.counters.Count;
import dev.pugmark.counters.Counters;
import dev.pugmark.counters.Counts;
import dev.pugmark.counters.Subject;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.profile.InternalProfiler;
import org.openjdk.jmh.profile.ProfilerException;
import org.openjdk.jmh.results.AggregationPolicy;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.Result;
import org.openjdk.jmh.results.ScalarResult;
import org.openjdk.jmh.runner.IterationType;

/**
 * Reports events for each operation, counted in the benchmark's JVM during the measured iterations alone.
 *
 * <pre>java -jar benchmarks.jar -prof dev.pugmark.jmh.CounterProfiler:events=cycles,instructions</pre>
 *
 * <p>All threads are counted, the collector's and the compilers' too. Without {@code events=} it counts cycles,
 * instructions, branches and their misses where there is a PMU, and CPU time and page faults everywhere.
 */
public final class CounterProfiler implements InternalProfiler {
    private static final String OPTION = "events=";
    private static final String SOFTWARE = "task-clock,page-faults";
    private static final List<String> DEFAULTS = List.of(
            "{cycles,instructions}:W,{branches,branch-misses}:W," + SOFTWARE,
            "{cycles,instructions}:W," + SOFTWARE,
            SOFTWARE);

    private final String events;
    private @Nullable Counters counters;
    private @Nullable Counts before;

    /**
     * With the default events.
     *
     * @throws ProfilerException if nothing can be counted here
     */
    public CounterProfiler() throws ProfilerException {
        this("");
    }

    /**
     * With {@code events=LIST}, in perf's syntax.
     *
     * @param options what follows the colon in {@code -prof}
     * @throws ProfilerException if the events cannot be counted here, with the cause and the remedy
     */
    public CounterProfiler(String options) throws ProfilerException {
        if (!options.isEmpty() && !options.startsWith(OPTION)) {
            throw new ProfilerException(
                    "the only option is " + OPTION + "LIST, as in " + OPTION + "cycles,instructions");
        }
        events = firstThatOpens(options.isEmpty() ? DEFAULTS : List.of(options.substring(OPTION.length())));
    }

    @Override
    public String getDescription() {
        return "Linux perf events for each operation, over the measured iterations";
    }

    @Override
    public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {
        if (iteration.getType() == IterationType.MEASUREMENT) {
            counters = Counters.open(Subject.thisProcess(), events);
            before = counters.read();
        }
    }

    @Override
    public Collection<? extends Result<?>> afterIteration(
            BenchmarkParams benchmark, IterationParams iteration, IterationResult result) {
        if (counters == null) {
            return List.of();
        }
        try (Counters open = counters) {
            counters = null;
            Counts counts = open.read().since(requireNonNull(before));
            return result.getMetadata() == null
                    ? List.of()
                    : perOperation(counts, result.getMetadata().getAllOps());
        }
    }

    private static List<ScalarResult> perOperation(Counts counts, long operations) {
        List<ScalarResult> results = new ArrayList<>();
        Set<String> names = new HashSet<>();
        for (Count count : counts) {
            names.add(count.event());
            if (operations > 0 && count.runningNanos() > 0) {
                String unit = count.event().matches("(task|cpu)-clock.*") ? "ns/op" : "#/op";
                results.add(average(count.event(), (double) count.value() / operations, unit));
            }
            if (count.isEstimate()) {
                results.add(average(
                        count.event() + ".estimatedFrom",
                        100.0 * count.runningNanos() / count.enabledNanos(),
                        "% of time"));
            }
        }
        if (names.containsAll(List.of("instructions", "cycles"))) {
            counts.ratio("instructions", "cycles").ifPresent(ratio -> results.add(average("IPC", ratio, "insns/clk")));
        }
        return results;
    }

    private static ScalarResult average(String label, double value, String unit) {
        return new ScalarResult(label, value, unit, AggregationPolicy.AVG);
    }

    private static String firstThatOpens(List<String> choices) throws ProfilerException {
        String failure = "";
        for (String choice : choices) {
            try {
                Counters.open(Subject.thisProcess(), choice).close();
                return choice;
            } catch (PugmarkException e) {
                failure = e.getMessage();
            }
        }
        throw new ProfilerException(failure);
    }
}
