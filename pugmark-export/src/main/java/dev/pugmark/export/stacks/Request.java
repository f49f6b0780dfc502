package dev.pugmark.export.stacks;

import dev.pugmark.export.annotate.SourceFiles;
import dev.pugmark.flow.samples.Itrace;
import dev.pugmark.model.Printable;
import dev.pugmark.model.RecordedCommand;
import dev.pugmark.perfdata.Input;
import dev.pugmark.perfdata.PerfData;
import dev.pugmark.pipeline.AnalysisOptions;
import dev.pugmark.pipeline.CpuSpans;
import dev.pugmark.profile.Detail;
import dev.pugmark.profile.Profile;
import dev.pugmark.profile.Subject;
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
        @Nullable Weight weight,
        boolean withArguments,
        SourceFiles sources,
        Progress progress) {
    /** Lets the caller show how far a pass has come. */
    public interface Progress {
        Profile during(PerfData data, Supplier<Profile> pass);
    }

    /** Reads the recording into a profile that keeps only thread names apart. */
    public Profile stacks() {
        return read(Detail.STACKS, false);
    }

    /** As {@link #stacks}, but keeps threads apart, and each sample in the profile's log. */
    public Profile samples(boolean lines) {
        return read(new Detail(true, true, false, 0, lines, List.of(), Subject.SAMPLES), true);
    }

    public Profile read(Detail detail, boolean withLog) {
        try (PerfData data = input.open()) {
            return progress.during(
                    data, () -> withLog ? Profile.withLog(data, options, detail) : Profile.of(data, options, detail));
        }
    }

    public Selection select(Profile profile, Weight standard) {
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
