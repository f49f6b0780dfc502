package dev.pugmark.cli;

import dev.pugmark.analysis.disassembly.TraceDisassembler;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.SampleFilter;
import dev.pugmark.pass.Summary;
import dev.pugmark.pass.TimeRanges;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.stack.unwind.UnwindMethod;
import dev.pugmark.trace.samples.Itrace;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags of every command that names samples. */
class AnalysisFlags {

    @Mixin
    private final SymbolFlags sources = new SymbolFlags();

    @Mixin
    final VerboseFlag verbose = new VerboseFlag();

    @Mixin
    private final JobsOption jobs = new JobsOption();

    @Option(
            names = "--unwind",
            paramLabel = "LIST",
            description = "Unwind only with these: sframe, cfi, fp, backchain, code.")
    private @Nullable String unwind;

    @Mixin
    private final InlineFlags inline = new InlineFlags();

    @Option(
            names = {"-c", "--comms", "--comm"},
            paramLabel = "NAMES",
            description = "Only threads with these names.")
    private String comms = "";

    @Mixin
    private final FilterFlags scope = new FilterFlags();

    @Option(
            names = {"--dsos", "--dso"},
            paramLabel = "NAMES",
            description = "Only samples in these binaries.")
    String dsos = "";

    @Option(
            names = {"-S", "--symbols", "--symbol"},
            paramLabel = "NAMES",
            description = "Only samples in these functions.")
    private String symbols = "";

    @Option(
            names = "--itrace",
            arity = "0..1",
            paramLabel = "LETTERS",
            description =
                    "Samples to make from a trace: i[N{i,ms,us,ns}] instructions, b branches, c calls, r returns, e errors, x transactions, w ptwrite, p power, I events; g[N] with stacks, l[N] with last branches, q without code, Z without times.")
    private @Nullable String itrace;

    @Option(names = "--no-itrace", description = "Leave a hardware trace undecoded.")
    private boolean ignoresTrace;

    /** For a profile: a trace is counted exactly unless the flags say otherwise, and its errors are no samples. */
    AnalysisOptions options(Input input) {
        AnalysisOptions options = options(input, Itrace.EXACT);
        return options.with(options.itrace().with(Itrace.Choice.ERRORS, false));
    }

    /** {@code standard} is for a trace when no flag says what to make of it. */
    AnalysisOptions options(Input input, Itrace standard) {
        Itrace chosen =
                ignoresTrace ? Itrace.OFF : itrace == null || itrace.isEmpty() ? standard : Itrace.parse(itrace);
        SampleFilter filter = scope.filter(TimeRanges.parse(scope.times, input), comms, dsos, symbols);
        return sources.analysis()
                .withJobs(jobs.count())
                .unwinding(unwind == null ? UnwindMethod.all() : UnwindMethod.parse(unwind))
                .inlining(inline.isShown())
                .with(filter)
                .with(chosen.with(new TraceDisassembler()));
    }

    int jobs() {
        return jobs.count();
    }

    /** Says what the result lacks, and why. */
    void remarkOn(Summary summary, Console console) {
        verbose.report(summary.findings(), console);
        Failures.refuseIf(
                !scope.cpus.isEmpty() && !summary.data().header().events().anySamples(SampleType.CPU),
                "--cpu cannot choose among samples that do not name their CPU. Record with --sample-cpu, -a or -C");
        boolean filtered = !(comms + scope.given() + dsos + symbols).isEmpty();
        // A trace's own remarks say why it gave nothing.
        boolean isTrace = summary.data().inFileOrder().counts().containsKey(RecordType.AUXTRACE)
                || summary.data().input().bare() != null;
        if (summary.quality().passed() == 0 && (filtered || !isTrace)) {
            console.remark(
                    filtered
                            ? "no sample passes the filters"
                            : summary.data().input().name()
                                    + " has no samples; pugmark info shows what it has. A program must run for a few milliseconds to be sampled");
        }
    }
}
