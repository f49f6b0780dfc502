package dev.pugmark.sql;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.pass.Summary;
import dev.pugmark.recording.perfdata.PerfData;
import java.util.List;

/**
 * What a finished scan has to say.
 *
 * @param findings what is missing from the rows and why
 * @param isCut whether the recording breaks off, so that the rows are those before that place
 */
public record Outcome(List<Finding> findings, boolean isCut) {
    static final Outcome NOTHING = new Outcome(List.of(), false);

    static Outcome of(PerfData data) {
        return new Outcome(data.findings().list(), data.findings().has(FindingKind.INPUT_CUT));
    }

    static Outcome of(Summary summary) {
        return new Outcome(summary.findings(), summary.data().findings().has(FindingKind.INPUT_CUT));
    }
}
