package dev.pugmark.pipeline;

import dev.pugmark.flow.GivenImage;
import dev.pugmark.flow.samples.Itrace;
import dev.pugmark.image.SymbolOptions;
import dev.pugmark.unwind.UnwindMethod;
import java.util.List;
import java.util.Set;

/** How a recording is read. {@code jobs} is the number of threads, and never changes a result. */
public record AnalysisOptions(
        SymbolOptions symbols,
        int jobs,
        Set<UnwindMethod> unwind,
        boolean inline,
        SampleFilter filter,
        Itrace itrace,
        List<GivenImage> givenCode) {
    /** One thread orders all records, and cannot feed more than about this many. */
    private static final int USEFUL_JOBS = 8;

    /** Leaves a hardware trace undecoded. */
    public AnalysisOptions(
            SymbolOptions symbols, int jobs, Set<UnwindMethod> unwind, boolean inline, SampleFilter filter) {
        this(symbols, jobs, unwind, inline, filter, Itrace.OFF, List.of());
    }

    public AnalysisOptions with(Itrace chosen) {
        return new AnalysisOptions(symbols, jobs, unwind, inline, filter, chosen, givenCode);
    }

    public AnalysisOptions with(SymbolOptions other) {
        return new AnalysisOptions(other, jobs, unwind, inline, filter, itrace, givenCode);
    }

    public static AnalysisOptions defaults() {
        return new AnalysisOptions(SymbolOptions.DEFAULT, defaultJobs(), UnwindMethod.all(), true, SampleFilter.NONE);
    }

    public static int defaultJobs() {
        return Math.min(USEFUL_JOBS, Runtime.getRuntime().availableProcessors());
    }
}
