package dev.pugmark.sql;

import dev.pugmark.pass.Summary;
import dev.pugmark.recording.perfdata.PerfData;
import java.util.List;

/**
 * What a finished scan has to say.
 *
 * @param remarks what is missing from the rows and why, not yet made printable
 * @param isCut whether the recording breaks off, so that the rows are those before that place
 */
public record Outcome(List<String> remarks, boolean isCut) {
    static final Outcome NOTHING = new Outcome(List.of(), false);

    static Outcome of(PerfData data) {
        return new Outcome(data.remarks().list(), data.remarks().inputIsCut());
    }

    static Outcome of(Summary summary) {
        return new Outcome(summary.remarks(), summary.data().remarks().inputIsCut());
    }
}
