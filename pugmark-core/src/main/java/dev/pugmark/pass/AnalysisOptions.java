package dev.pugmark.pass;

import dev.pugmark.machine.image.SymbolOptions;
import dev.pugmark.recording.records.CoreEvent;
import dev.pugmark.stack.unwind.UnwindMethod;
import dev.pugmark.trace.flow.GivenImage;
import dev.pugmark.trace.samples.Itrace;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How a recording is read. Start from {@link #defaults}.
 *
 * @param jobs the number of threads, which never changes a result
 * @param joinsCores whether a profile shows a hybrid processor's kinds of core as one event
 */
public record AnalysisOptions(
        SymbolOptions symbols,
        int jobs,
        Set<UnwindMethod> unwind,
        boolean inline,
        SampleFilter filter,
        Itrace itrace,
        List<GivenImage> givenCode,
        boolean joinsCores,
        Timing timing) {
    /** One thread orders all records, and cannot feed more than about this many. */
    private static final int USEFUL_JOBS = 8;

    /** Leaves a hardware trace undecoded. */
    public static AnalysisOptions defaults() {
        return new AnalysisOptions(
                SymbolOptions.DEFAULT,
                defaultJobs(),
                UnwindMethod.all(),
                true,
                SampleFilter.NONE,
                Itrace.OFF,
                List.of(),
                true,
                Timing.RECORDED);
    }

    public static int defaultJobs() {
        return Math.min(USEFUL_JOBS, Runtime.getRuntime().availableProcessors());
    }

    public AnalysisOptions with(SymbolOptions other) {
        return new AnalysisOptions(other, jobs, unwind, inline, filter, itrace, givenCode, joinsCores, timing);
    }

    public AnalysisOptions with(SampleFilter chosen) {
        return new AnalysisOptions(symbols, jobs, unwind, inline, chosen, itrace, givenCode, joinsCores, timing);
    }

    public AnalysisOptions with(Itrace chosen) {
        return new AnalysisOptions(symbols, jobs, unwind, inline, filter, chosen, givenCode, joinsCores, timing);
    }

    public AnalysisOptions with(Timing chosen) {
        return new AnalysisOptions(symbols, jobs, unwind, inline, filter, itrace, givenCode, joinsCores, chosen);
    }

    public AnalysisOptions withJobs(int count) {
        return new AnalysisOptions(symbols, count, unwind, inline, filter, itrace, givenCode, joinsCores, timing);
    }

    public AnalysisOptions withCode(List<GivenImage> given) {
        return new AnalysisOptions(symbols, jobs, unwind, inline, filter, itrace, given, joinsCores, timing);
    }

    public AnalysisOptions unwinding(Set<UnwindMethod> methods) {
        return new AnalysisOptions(symbols, jobs, methods, inline, filter, itrace, givenCode, joinsCores, timing);
    }

    public AnalysisOptions inlining(boolean expands) {
        return new AnalysisOptions(symbols, jobs, unwind, expands, filter, itrace, givenCode, joinsCores, timing);
    }

    public AnalysisOptions joiningCores(boolean joins) {
        return new AnalysisOptions(symbols, jobs, unwind, inline, filter, itrace, givenCode, joins, timing);
    }

    /** To ask for the event of one kind of core is to part the kinds. */
    public AnalysisOptions showing(@Nullable String event) {
        return joiningCores(joinsCores && (event == null || !CoreEvent.isNamed(event)));
    }
}
