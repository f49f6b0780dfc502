package dev.pugmark.analysis.report;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.profile.Breakdown;
import dev.pugmark.analysis.profile.ProfileKind;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.recording.perfdata.Events;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.records.SampleType;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** What a report shows. Set what differs from the defaults, and change nothing once it is in use. */
public final class ReportOptions {
    public List<SortKey> keys = SortKey.DEFAULT;
    /** Whether a row also counts the samples of what it calls, where there are stacks. */
    public boolean children = true;

    public GraphOptions graph = GraphOptions.DEFAULT;
    public double percentLimit;
    public boolean showSamples;
    public boolean showPeriod;
    /** Whether percentages are of the samples that passed the filters, and not of all. */
    public boolean relative;
    /** In nanoseconds. */
    public long timeQuantum = 100_000_000;
    /** Null for aligned columns. */
    public @Nullable String separator;

    public boolean quiet;
    public ProfileKind subject = ProfileKind.SAMPLES;
    public int maxStack = Integer.MAX_VALUE;
    public boolean demangle = true;

    /** Only samples have children, a total beyond the filters, and a call graph unless a {@code style} is named. */
    public void count(ProfileKind kind, @Nullable String style, boolean inverted, double threshold) {
        boolean ofSamples = kind == ProfileKind.SAMPLES;
        String words =
                kind == ProfileKind.BRANCHES || (!ofSamples && style == null) ? "none" : Objects.toString(style, "");
        subject = kind;
        children &= ofSamples;
        relative |= !ofSamples;
        graph = GraphOptions.parse(inverted ? words + ",caller" : words, threshold);
    }

    /** For a recording that has been read: a pipe or a trace tells of its events on the way. */
    public void requireSubjectIn(PerfData data) {
        Events events = data.header().events();
        if (subject == ProfileKind.BRANCHES && !events.anySamples(SampleType.BRANCH_STACK)) {
            throw new PugmarkException(data.input().name()
                    + " has no branch stacks. Record with -b, or for a trace give --itrace=i1000il");
        }
        if (subject == ProfileKind.ACCESSES && !events.anySamples(SampleType.ADDR | SampleType.PHYS_ADDR)) {
            throw new PugmarkException(
                    data.input().name() + " has no data addresses. Record with pugmark mem record, or record -d");
        }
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
                Breakdown.Stacks.allIf(children || graph.style() != GraphOptions.Style.NONE),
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
