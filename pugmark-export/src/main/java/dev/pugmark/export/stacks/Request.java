package dev.pugmark.export.stacks;

import dev.pugmark.analysis.annotate.SourceFiles;
import dev.pugmark.analysis.profile.Breakdown;
import dev.pugmark.analysis.profile.Measure;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.profile.ProfileKind;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.base.text.Printable;
import dev.pugmark.base.text.RecordedCommand;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.CpuSpans;
import dev.pugmark.recording.perfdata.Input;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.trace.samples.Itrace;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What is to be exported.
 *
 * @param event the name of the chosen event, if one was chosen
 * @param weight null for the format's own default
 * @param withArguments whether the recorded program's arguments may be written
 * @param progress runs each long pass over the recording
 */
public record Request(
        Input input,
        AnalysisOptions options,
        @Nullable String event,
        @Nullable Measure weight,
        boolean withArguments,
        SourceFiles sources,
        Progress progress) {
    /** Lets the caller show how far a pass has come. */
    public interface Progress {
        Profile during(PerfData data, Supplier<Profile> pass);
    }

    /** Reads the recording into a profile that keeps only thread names apart. */
    public Profile stacks() {
        return read(Breakdown.STACKS, false);
    }

    /** As {@link #stacks}, but keeps threads apart, and each sample in the profile's log. */
    public Profile samples(boolean lines) {
        return read(new Breakdown(true, true, false, 0, lines, List.of(), ProfileKind.SAMPLES), true);
    }

    public Profile read(Breakdown detail, boolean withLog) {
        try (PerfData data = input.open()) {
            return progress.during(
                    data, () -> withLog ? Profile.withLog(data, options, detail) : Profile.of(data, options, detail));
        }
    }

    public Selection select(Profile profile, Measure standard) {
        return Selection.of(profile, event, weight == null ? standard : weight);
    }

    /** The recorded program, or else the recording's name; printable. */
    public String title(Profile profile) {
        PerfData data = profile.summary().data();
        List<String> words = data.header().features().commandLine();
        return Printable.of(words.isEmpty() ? data.input().name() : new RecordedCommand(words).title(withArguments));
    }

    /** For a format that reads the recording more than once. */
    public Request repeatable() {
        return new Request(input.repeatable(), options, event, weight, withArguments, sources, progress);
    }

    public Request with(Itrace itrace) {
        return new Request(input, options.with(itrace), event, weight, withArguments, sources, progress);
    }

    /** Reads the recording once more, if the pass that made the profile saw context switches. */
    public void readSpans(Profile profile, Consumer<CpuSpans.Span> sink) {
        CpuSpans.read(profile.summary().data(), options, sink);
    }
}
