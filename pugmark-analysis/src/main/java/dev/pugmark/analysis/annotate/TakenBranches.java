package dev.pugmark.analysis.annotate;

import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.machine.image.Location;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.SampleConsumer;
import dev.pugmark.pass.SampleFilter;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.trace.flow.FlowBatch;
import dev.pugmark.trace.samples.BranchFlag;
import dev.pugmark.trace.samples.Itrace;
import dev.pugmark.trace.samples.TraceSample;
import it.unimi.dsi.fastutil.ints.Int2LongOpenHashMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.objects.Object2LongOpenHashMap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** How often each conditional branch of a hardware trace was taken. */
public final class TakenBranches {
    public static final TakenBranches NONE = new TakenBranches();

    private final Map<Location, Int2LongOpenHashMap> byThread = new HashMap<>();
    private boolean isTraced;

    private TakenBranches() {}

    /** Decodes the trace of a finished pass once more, unless it has none or was not counted exactly. */
    public static TakenBranches of(OpenRecording recording) {
        AnalysisOptions options = recording.options();
        if (!options.itrace().has(Itrace.Choice.EXACT) || !recording.hasTrace()) {
            return NONE;
        }
        SampleFilter chosen = options.filter();
        // A run of branches passes through many functions, so it cannot be chosen by one.
        SampleFilter anywhere = new SampleFilter(
                chosen.comms(), chosen.pids(), chosen.tids(), chosen.cpus(), chosen.times(), Set.of(), Set.of());
        AnalysisOptions branches =
                options.inlining(false).with(anywhere).with(Itrace.parse("b").with(Itrace.Choice.BRANCH_RUNS, true));
        List<Counter> counters = new ArrayList<>();
        recording
                .pass(branches)
                .run(
                        () -> {
                            counters.add(new Counter());
                            return counters.getLast();
                        },
                        _ -> {});
        TakenBranches taken = new TakenBranches();
        counters.forEach(taken::add);
        return taken;
    }

    /** Whether an event's samples are the executions that the trace counted. */
    public boolean counts(Event event) {
        return isTraced && event.isDecoded();
    }

    /** {@code tid} is null for all threads. */
    long at(Location branch, @Nullable Integer tid) {
        Int2LongOpenHashMap counts = byThread.get(branch);
        return counts == null
                ? 0
                : tid != null
                        ? counts.get(tid.intValue())
                        : counts.values().longStream().sum();
    }

    private void add(Counter counter) {
        isTraced |= !counter.threads.isEmpty();
        counter.threads.forEach((tid, counts) ->
                counts.forEach((location, count) -> byThread.computeIfAbsent(location, _ -> new Int2LongOpenHashMap())
                        .addTo(tid, count)));
    }

    private static final class Counter implements SampleConsumer<Boolean> {
        final Int2ObjectOpenHashMap<Object2LongOpenHashMap<Location>> threads = new Int2ObjectOpenHashMap<>();

        @Override
        public void accept(ResolvedSample sample) {
            TraceSample traced = sample.traced();
            if (traced == null) {
                return;
            }
            Object2LongOpenHashMap<Location> counts =
                    threads.computeIfAbsent(traced.task.tid(), _ -> new Object2LongOpenHashMap<>());
            for (int i = 0; i < traced.runBlocks.length; i++) {
                if (traced.runBlocks[i].kind == BranchKind.CONDITIONAL && traced.runTargets[i] != FlowBatch.NOT_TAKEN) {
                    counts.addTo(traced.runBlocks[i].lastLocation(), 1);
                }
            }
            if (traced.runBlocks.length == 0 && traced.flag == BranchFlag.CONDITIONAL) {
                counts.addTo(sample.location(), 1);
            }
        }

        @Override
        public Boolean finishBatch() {
            return true;
        }
    }
}
