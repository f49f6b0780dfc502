package dev.pugmark.export.page;

import dev.pugmark.analysis.profile.Measure;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.base.finding.Remarks;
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
    private final List<Object> findings = new ArrayList<>();
    private final Set<String> remarks = new LinkedHashSet<>();

    /** {@code prefix} tells the recordings of a comparison apart. */
    void add(Selection selection, String prefix) {
        Summary summary = selection.profile().summary();
        SampleTally quality = summary.quality();
        long lost = summary.losses().lost();
        if (lost > 0) {
            warn(prefix + Numbers.count(lost, "sample") + " lost (" + Numbers.percent(lost, lost + summary.samples())
                    + ")");
        } else if (selection.event() != null && !selection.profile().isExact(selection.event())) {
            praise(prefix, "No samples lost");
        }
        if (summary.losses().throttles() > 0) {
            warn(prefix + "Sampling throttled " + Numbers.count(summary.losses().throttles(), "time"));
        }
        if (quality.examined() > 0) {
            addStacks(selection, prefix);
            long unnamed = quality.unnamedLeaves();
            if (unnamed > 0) {
                warn(prefix + share(unnamed, quality.examined()) + " in code without symbols");
            } else if (!quality.unnamed().isEmpty()) {
                findings.add(finding("note", prefix + "Some callers without symbols"));
            } else {
                praise(prefix, "All frames named");
            }
        }
        if (summary.data().remarks().inputIsCut()) {
            warn(prefix + "The recording is cut short");
        }
        for (String remark : summary.remarks()) {
            Remarks.Headline headline = summary.data().remarks().headlineOf(remark);
            if (headline != null && headline.isWarning()) {
                warn(prefix + headline.text());
            } else if (headline != null) {
                praise(prefix, headline.text());
            }
            remark(prefix + remark);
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
            findings.add(finding("note", prefix + "No stacks recorded"));
        }
    }

    void addGaps(long count) {
        findings.add(
                count == 0 ? finding("good", "No trace gaps") : finding("warn", Numbers.count(count, "trace gap")));
    }

    /** A comparison has two of each, and room only for the faults. */
    private void praise(String prefix, String text) {
        if (prefix.isEmpty()) {
            findings.add(finding("good", text));
        }
    }

    private void warn(String text) {
        findings.add(finding("warn", text));
    }

    void remark(String text) {
        remarks.add(Printable.of(text));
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
                "kind", kind,
                "title", title,
                "facts", facts,
                "findings", findings,
                "remarks", remarks,
                "weight", selection.weight() == Measure.SAMPLES ? "samples" : "period");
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
        return summary.data().remarks().inputIsCut()
                ? "The recording ends before its first sample."
                : "The recording has no samples: the program ran for too short a time, or only waited. Give it more work, or raise the rate with -F.";
    }

    /** A few among many must not read as none. */
    private static String share(long part, long whole) {
        String percent = Numbers.percent(part, whole);
        return percent.equals("0.00%") ? "<0.01%" : percent;
    }

    private static Object finding(String level, String text) {
        return Json.object("level", level, "text", text);
    }
}
