package dev.pugmark.analysis.branches;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.machine.image.Image;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.FlowFilter;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.ParallelFlow;
import dev.pugmark.pass.SampleFilter;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.GapLog;
import dev.pugmark.trace.flow.Trace;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The {@linkplain CountedCode counted code} of each binary. */
public final class BranchProfile {
    private final Map<Image, CountedCode> byImage = new HashMap<>();

    /** Decodes a recording's trace, for the threads, CPUs and times of a filter. Each kind of gap is told once. */
    public static BranchProfile ofTrace(OpenRecording recording, SampleFilter filter, Consumer<Finding> gaps) {
        Trace trace = recording.trace().open(Trace.Depth.FLOW);
        AnalysisOptions options = recording.options();
        BranchProfile profile = new BranchProfile();
        Flow chosen = new FlowFilter(trace, filter).narrow(new ParallelFlow(trace, options.jobs()), _ -> {});
        try (GapLog flow = new GapLog(chosen, trace.hasTimes(), options.itrace().disassembler(), _ -> {})) {
            new FlowCounter(profile).read(flow);
            flow.sums().forEach(gaps);
        }
        return profile;
    }

    /** The one with the most branches first. */
    public List<CountedCode> binaries() {
        Map<CountedCode, Long> weights = new HashMap<>();
        byImage.values().forEach(code -> weights.put(code, code.weight()));
        return byImage.values().stream()
                .sorted(Comparator.comparing((CountedCode code) -> weights.get(code))
                        .reversed()
                        .thenComparing(code -> code.image().path())
                        .thenComparing(code -> String.valueOf(code.image().buildId())))
                .toList();
    }

    /** Null if nothing was seen to run there. */
    public @Nullable CountedCode of(Image image) {
        return byImage.get(image);
    }

    /** Takes over the counts of another event or recording. Binaries are the same by build id, or without one by path. */
    public void add(BranchProfile other) {
        Map<String, CountedCode> known = new HashMap<>();
        binaries().forEach(code -> known.putIfAbsent(identityOf(code.image()), code));
        for (CountedCode code : other.binaries()) {
            CountedCode same =
                    byImage.containsKey(code.image()) ? of(code.image()) : known.get(identityOf(code.image()));
            if (same != null) {
                same.add(code);
            } else {
                byImage.put(code.image(), code);
                known.put(identityOf(code.image()), code);
            }
        }
    }

    CountedCode in(Image image) {
        return byImage.computeIfAbsent(image, CountedCode::new);
    }

    private static String identityOf(Image image) {
        BuildId id = image.buildId();
        return id != null ? id.padded() : image.path();
    }
}
