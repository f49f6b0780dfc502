package dev.pugmark.export.stacks;

import dev.pugmark.analysis.annotate.SourceFiles;
import dev.pugmark.analysis.profile.Breakdown;
import dev.pugmark.analysis.profile.Context;
import dev.pugmark.analysis.profile.Measure;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.base.text.Printable;
import dev.pugmark.base.text.RecordedCommand;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.Pass;
import dev.pugmark.pass.Wait;
import dev.pugmark.recording.perfdata.PerfData;
import java.util.List;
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
        OpenRecording recording,
        @Nullable String event,
        @Nullable Measure weight,
        boolean withArguments,
        SourceFiles sources,
        Progress progress) {
    /** Lets the caller show how far a pass has come. */
    public interface Progress {
        Profile during(OpenRecording recording, Supplier<Profile> pass);
    }

    /** With the threads apart, and each sample in the profile's log. */
    public static final Breakdown SAMPLES = Breakdown.STACKS.byThread().logged();

    /** Keeps each state of a wait apart, and the samples of the CPU from them all. */
    public static Breakdown byState(Breakdown detail) {
        return detail.by(List.of(sample -> {
            Wait wait = sample.waited();
            return wait == null ? "" : wait.state().name();
        }));
    }

    /** Whether a context {@linkplain #byState by state} has stretches that begin at their times, and not samples. */
    public static boolean lasts(Context context) {
        return !context.values().getFirst().isEmpty();
    }

    /** Whether a context {@linkplain #byState by state} has time off the CPU. */
    public static boolean isWaiting(Context context) {
        return lasts(context) && !context.values().getFirst().equals(Wait.State.RUNNING.name());
    }

    /** Whether waiting or wall time is asked for, in place of the recorded samples. */
    public boolean isOfDurations() {
        return !options().timing().recorded();
    }

    public AnalysisOptions options() {
        return recording.options();
    }

    public Profile read(Breakdown breakdown) {
        return read(recording.pass(), breakdown);
    }

    public Profile read(Pass pass, Breakdown breakdown) {
        return progress.during(recording, () -> Profile.of(pass, breakdown));
    }

    public Selection select(Profile profile, Measure standard) {
        return Selection.of(profile, event, isOfDurations() ? Measure.PERIOD : weight != null ? weight : standard);
    }

    /** The recorded program, or else the recording's name; printable. */
    public String title(Profile profile) {
        PerfData data = profile.summary().data();
        List<String> words = data.header().features().commandLine();
        return Printable.of(words.isEmpty() ? data.input().name() : new RecordedCommand(words).title(withArguments));
    }
}
