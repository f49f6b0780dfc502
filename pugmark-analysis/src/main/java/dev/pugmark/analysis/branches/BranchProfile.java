package dev.pugmark.analysis.branches;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.Fingerprint;
import dev.pugmark.machine.image.Binary;
import dev.pugmark.machine.image.Image;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.FlowFilter;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.ParallelFlow;
import dev.pugmark.pass.SampleFilter;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.GapLog;
import dev.pugmark.trace.flow.Trace;
import java.util.ArrayList;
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

    /** Takes over the counts of another event or recording. */
    public void add(BranchProfile other) {
        Map<String, List<CountedCode>> known = new HashMap<>();
        binaries()
                .forEach(code -> known.computeIfAbsent(nameOf(code.image()), _ -> new ArrayList<>())
                        .add(code));
        for (CountedCode code : other.binaries()) {
            List<CountedCode> namesakes = known.computeIfAbsent(nameOf(code.image()), _ -> new ArrayList<>());
            CountedCode same = byImage.containsKey(code.image())
                    ? of(code.image())
                    : namesakes.stream()
                            .filter(one -> hasSameCode(one.image(), code.image()))
                            .findFirst()
                            .orElse(null);
            if (same != null) {
                same.add(code);
            } else {
                byImage.put(code.image(), code);
                namesakes.add(code);
            }
        }
    }

    CountedCode in(Image image) {
        return byImage.computeIfAbsent(image, CountedCode::new);
    }

    private static String nameOf(Image image) {
        BuildId id = image.buildId();
        return id != null ? id.padded() : image.path();
    }

    /** Without a build id, one path can have held another build in each recording. */
    private static boolean hasSameCode(Image one, Image other) {
        if (one.buildId() != null || one.kind() != Image.Kind.USER) {
            return true;
        }
        Binary first = one.names().code();
        Binary second = other.names().code();
        return (first == null || second == null)
                ? (first == null && second == null)
                : Fingerprint.codeOf(first.elf()) == Fingerprint.codeOf(second.elf());
    }
}
