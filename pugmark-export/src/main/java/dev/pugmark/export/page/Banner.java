package dev.pugmark.export.page;

import dev.pugmark.analysis.profile.Measure;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Verdict;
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
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a page says about its recording, and about the quality of the data. */
final class Banner {
    private final List<Finding> small = new ArrayList<>();
    private final List<String> checks = new ArrayList<>();
    private final Set<Finding> findings = new LinkedHashSet<>();
    private final List<Finding> ofPage = new ArrayList<>();
    private @Nullable List<Finding> ofDurations;

    /** {@code prefix} tells the recordings of a comparison apart. */
    void add(Selection selection, String prefix) {
        Summary summary = selection.profile().summary();
        SampleTally quality = summary.quality();
        summary.findings().forEach(finding -> findings.add(finding.saidOf(finding.subject(), prefix)));
        Event event = selection.event();
        if (event == null) {
            return;
        }
        if (summary.losses().lost() == 0 && !selection.profile().isExact(event)) {
            checks.add(prefix + "No samples lost");
        }
        if (quality.examined() > 0 && quality.complete() == quality.examined()) {
            checks.add(prefix + "All stacks complete");
        } else if (!event.attr().samples(SampleType.CALLCHAIN | SampleType.STACK_USER)) {
            checks.add(prefix + "No stacks recorded");
        }
        if (quality.examined() > 0 && quality.unnamed().isEmpty()) {
            checks.add(prefix + "All frames named");
        }
    }

    void addGaps(long count) {
        checks.add(count == 0 ? "No trace gaps" : Numbers.count(count, "trace gap"));
    }

    /** For what bears only on the text of the code, which changes no number. */
    void addSmall(Finding finding) {
        small.add(finding);
    }

    /** Waiting and wall time have a verdict of their own. */
    void addDurations(Summary summary) {
        ofDurations = summary.findings();
    }

    void add(Finding finding) {
        ofPage.add(finding);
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
                "judgement",
                judgement(findings),
                "ofDurations",
                ofDurations == null ? null : judgement(ofDurations),
                "checks",
                checks,
                "weight",
                selection.weight() == Measure.SAMPLES ? "samples" : "period");
    }

    private Object judgement(Collection<Finding> found) {
        Set<Finding> judged = new LinkedHashSet<>(found);
        judged.addAll(ofPage);
        Verdict verdict = Verdict.of(List.copyOf(judged));
        List<Finding> doubts = verdict.weighty().stream()
                .filter(finding -> finding.kind().bearing() != FindingKind.Bearing.NOTE)
                .toList();
        Set<Finding> all = new LinkedHashSet<>(doubts);
        all.addAll(verdict.weighty());
        all.addAll(verdict.small());
        all.addAll(small);
        return Json.object(
                "verdict", verdict.sentence(),
                "doubts",
                        doubts.stream()
                                .map(finding -> headed(finding, finding.brief()))
                                .toList(),
                "remarks",
                        all.stream()
                                .map(finding -> headed(finding, finding.line()))
                                .toList());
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

    /** The words of a counted finding start with its number already. */
    private static String headed(Finding finding, String text) {
        return Printable.of(
                finding.headline().isEmpty() || finding.outOf() > 0 ? text : finding.headline() + ": " + text);
    }
}
