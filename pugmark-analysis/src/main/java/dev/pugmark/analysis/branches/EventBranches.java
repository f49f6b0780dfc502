package dev.pugmark.analysis.branches;

import dev.pugmark.machine.image.Image;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.SampleFilter;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.trace.samples.Itrace;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The counted code behind each event of a profile. It reads the recording again when first asked. For one thread. */
public final class EventBranches {
    /** For a recording that cannot be read again. */
    public static final EventBranches NONE = new EventBranches(null);

    private final @Nullable OpenRecording recording;
    private final Map<@Nullable Integer, BranchProfile> traced = new HashMap<>();
    private final Map<@Nullable Integer, SampledBranches> sampled = new HashMap<>();
    private @Nullable Boolean isTraced;

    public EventBranches(@Nullable OpenRecording recording) {
        this.recording = recording;
    }

    /** Whether an event's samples are the executions that a trace counted. */
    public boolean isExact(Event event) {
        if (recording == null || !event.isDecoded()) {
            return false;
        } else if (isTraced == null) {
            isTraced = recording.options().itrace().has(Itrace.Choice.EXACT) && recording.hasTrace();
        }
        return isTraced;
    }

    /** Null if the event has no branches in that image. {@code tid} is null for all threads. */
    public @Nullable CountedCode of(Event event, Image image, @Nullable Integer tid) {
        OpenRecording source = recording;
        if (source != null && isExact(event)) {
            // The pass that made the profile has told of the gaps.
            return traced.computeIfAbsent(tid, _ -> BranchProfile.ofTrace(source, filterOf(source, tid), _ -> {}))
                    .of(image);
        } else if (source == null || !event.layout().hasTakenBranches()) {
            return null;
        }
        SampledBranches all = sampled.computeIfAbsent(tid, _ -> SampledBranches.of(source, filterOf(source, tid)));
        for (Map.Entry<Event, BranchProfile> entry : all.byEvent().entrySet()) {
            CountedCode code =
                    entry.getKey().index() == event.index() ? entry.getValue().of(image) : null;
            if (code != null
                    && (code.isFrom(CountedCode.Source.BRANCH_STACKS)
                            || code.isFrom(CountedCode.Source.SAMPLED_BRANCHES))) {
                return code;
            }
        }
        return null;
    }

    private static SampleFilter filterOf(OpenRecording recording, @Nullable Integer tid) {
        SampleFilter chosen = recording.options().filter().anywhere();
        return tid == null
                ? chosen
                : new SampleFilter(
                        chosen.comms(),
                        chosen.pids(),
                        IntSet.of(tid),
                        chosen.cpus(),
                        chosen.times(),
                        Set.of(),
                        Set.of());
    }
}
