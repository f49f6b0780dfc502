package dev.pugmark.export.page;

import dev.pugmark.analysis.profile.Measure;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Json;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.Printable;
import dev.pugmark.pass.SampleFilter;
import dev.pugmark.pass.SampleTally;
import dev.pugmark.pass.Summary;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.perfdata.Features;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleType;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a page says about its recording, and about the quality of the data. */
final class Banner {
    private final List<Object> chips = new ArrayList<>();
    private final Set<Finding> findings = new LinkedHashSet<>();

    /** {@code prefix} tells the recordings of a comparison apart. */
    void add(Selection selection, String prefix) {
        Summary summary = selection.profile().summary();
        SampleTally quality = summary.quality();
        List<Finding> found = summary.findings();
        if (summary.losses().lost() == 0
                && selection.event() != null
                && !selection.profile().isExact(selection.event())) {
            praise(prefix, "No samples lost");
        }
        found.stream().filter(Banner::comesFirst).forEach(finding -> addHeadline(finding, prefix));
        if (quality.examined() > 0) {
            addStacks(selection, prefix);
            long unnamed = quality.unnamedLeaves();
            if (unnamed > 0) {
                warn(prefix + share(unnamed, quality.examined()) + " in code without symbols");
            } else if (!quality.unnamed().isEmpty()) {
                chips.add(chip("note", prefix + "Some callers without symbols"));
            } else {
                praise(prefix, "All frames named");
            }
        }
        if (summary.data().findings().has(FindingKind.INPUT_CUT)) {
            warn(prefix + "The recording is cut short");
        }
        for (Finding finding : found) {
            if (!comesFirst(finding)) {
                addHeadline(finding, prefix);
            }
            add(finding.saidOf(finding.subject(), prefix));
        }
    }

    private static boolean comesFirst(Finding finding) {
        return finding.kind() == FindingKind.SAMPLES_LOST || finding.kind() == FindingKind.THROTTLED;
    }

    private void addHeadline(Finding finding, String prefix) {
        if (finding.headline().isEmpty()) {
            return;
        }
        if (finding.kind().bearing() == FindingKind.Bearing.NOTE) {
            praise(prefix, finding.headline());
        } else {
            warn(prefix + finding.headline());
        }
    }

    private void addStacks(Selection selection, String prefix) {
        Summary summary = selection.profile().summary();
        SampleTally quality = summary.quality();
        Event event = selection.event();
        long cut = summary.judgedStacks() - quality.complete();
        if (cut > 0) {
            // The kernel does not say whether the chains that it walked are whole.
            boolean allJudged = summary.judgedStacks() == quality.examined();
            warn(prefix + share(cut, quality.examined()) + " of stacks " + (allJudged ? "" : "known to be ")
                    + "incomplete");
        } else if (quality.complete() == quality.examined()) {
            praise(prefix, "All stacks complete");
        } else if (event != null && !event.attr().samples(SampleType.CALLCHAIN | SampleType.STACK_USER)) {
            chips.add(chip("note", prefix + "No stacks recorded"));
        }
    }

    void addGaps(long count) {
        chips.add(count == 0 ? chip("good", "No trace gaps") : chip("warn", Numbers.count(count, "trace gap")));
    }

    /** A comparison has two of each, and room only for the faults. */
    private void praise(String prefix, String text) {
        if (prefix.isEmpty()) {
            chips.add(chip("good", text));
        }
    }

    private void warn(String text) {
        chips.add(chip("warn", text));
    }

    void add(Finding finding) {
        findings.add(finding);
    }

    /** The start of a page's data. */
    Map<String, @Nullable Object> toData(String kind, String title, Selection selection) {
        Features features = selection.profile().summary().data().header().features();
        List<String> facts = new ArrayList<>();
        for (int feature : new int[] {Feature.OSRELEASE, Feature.ARCH, Feature.CPUDESC}) {
            String text = features.text(feature);
            if (text != null && !text.isEmpty()) {
                facts.add((feature == Feature.OSRELEASE ? "Linux " : "") + Printable.of(text));
            }
        }
        return Json.object(
                "kind",
                kind,
                "title",
                title,
                "facts",
                facts,
                "findings",
                chips,
                "remarks",
                findings.stream().map(finding -> Printable.of(finding.line())).toList(),
                "weight",
                selection.weight() == Measure.SAMPLES ? "samples" : "period");
    }

    /** For a page that has nothing to draw. */
    static String whyEmpty(Selection selection, SampleFilter filter) {
        Summary summary = selection.profile().summary();
        if (!filter.equals(SampleFilter.NONE)) {
            return "No sample passes the filters that this page was made with.";
        }
        if (summary.data().inFileOrder().counts().containsKey(RecordType.AUXTRACE)) {
            return "The recording has a hardware trace, but no instructions were decoded from it.";
        }
        if (summary.samples() > 0) {
            return "The chosen event has no samples.";
        }
        if (summary.losses().lost() > 0) {
            return "All samples were lost before they reached the recording.";
        }
        return summary.data().findings().has(FindingKind.INPUT_CUT)
                ? "The recording ends before its first sample."
                : "The recording has no samples: the program ran for too short a time, or only waited. Give it more work, or raise the rate with -F.";
    }

    /** A few among many must not read as none. */
    private static String share(long part, long whole) {
        String percent = Numbers.percent(part, whole);
        return percent.equals("0.00%") ? "<0.01%" : percent;
    }

    private static Object chip(String level, String text) {
        return Json.object("level", level, "text", text);
    }
}
