package dev.pugmark.analysis.report;

import dev.pugmark.analysis.profile.Breakdown;
import dev.pugmark.analysis.profile.ProfileKind;
import dev.pugmark.pass.ResolvedSample;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a report shows.
 *
 * @param children whether a row also counts the samples of what it calls, where there are stacks
 * @param relative whether percentages are of the samples that passed the filters, and not of all
 * @param separator null for aligned columns
 */
public record ReportOptions(
        List<SortKey> keys,
        boolean children,
        GraphOptions graph,
        double percentLimit,
        boolean showSamples,
        boolean showPeriod,
        boolean relative,
        long timeQuantum,
        @Nullable String separator,
        boolean quiet,
        ProfileKind subject,
        Frames frames) {
    /** How much of each stack counts, and how its functions are named. */
    public record Frames(int maxStack, boolean demangle) {
        public static final Frames DEFAULT = new Frames(Integer.MAX_VALUE, true);
    }

    /** What the profile behind such a report must keep. */
    public Breakdown detail() {
        List<Function<ResolvedSample, String>> values = new ArrayList<>();
        for (SortKey key : keys) {
            if (key.ofSample() != null) {
                values.add(key.ofSample());
            }
        }
        return new Breakdown(
                children || graph.style() != GraphOptions.Style.NONE,
                has(SortKey.PID) || has(SortKey.TID) || has(SortKey.TGID),
                has(SortKey.CPU),
                has(SortKey.TIME) ? timeQuantum : 0,
                has(SortKey.SRCLINE) || has(SortKey.SRCFILE) || graph.label() == GraphOptions.Label.SRCLINE,
                values,
                subject,
                false);
    }

    public boolean has(SortKey key) {
        return keys.stream().anyMatch(chosen -> chosen.name().equals(key.name()));
    }
}
