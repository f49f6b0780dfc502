package dev.pugmark.base.finding;

import static dev.pugmark.base.finding.FindingKind.Bearing.DOUBTFUL;
import static dev.pugmark.base.finding.FindingKind.Bearing.MISSING;
import static dev.pugmark.base.finding.FindingKind.Bearing.NOTE;

/** What a finding is recognised by. */
public enum FindingKind {
    /** Records are missing at the end of the input. */
    INPUT_CUT(MISSING),
    DAMAGED_FILE(MISSING),
    RECORDS_SKIPPED(MISSING),
    SAMPLES_LOST(MISSING),
    THROTTLED(MISSING),
    /** The samples lack a field, such as their time or thread. */
    FIELD_ABSENT(MISSING),
    STACKS_CUT(MISSING),
    UNNAMED(MISSING),
    DEBUG_INFO_ABSENT(MISSING),
    CODE_ABSENT(MISSING),
    SOURCE_UNSURE(DOUBTFUL),
    NAMES_UNSURE(DOUBTFUL),
    /** The code that is read may not be the code that ran. */
    CODE_UNSURE(DOUBTFUL),
    PATCHES_PROVED(NOTE),
    TRACE_GAP(MISSING),
    /** A part of a trace is left out, where no gap in the flow shows it. */
    TRACE_SKIPPED(MISSING),
    TRACE_EMPTY(MISSING),
    TRACE_UNSURE(DOUBTFUL),
    NOT_COMPARABLE(DOUBTFUL),
    /** An output holds less than the recording does. */
    LEFT_OUT(NOTE),
    DEBUGINFOD(NOTE),
    /** The recorder's own words. */
    RECORDER(NOTE),
    INFORMATION(NOTE);

    /** What it means for the result. */
    public enum Bearing {
        MISSING,
        DOUBTFUL,
        NOTE
    }

    private final Bearing bearing;

    FindingKind(Bearing bearing) {
        this.bearing = bearing;
    }

    public Bearing bearing() {
        return bearing;
    }

    public Finding about(String subject, String fact) {
        return new Finding(this, subject, 1, 0, fact, "", "", "", "");
    }

    /** For a fact that starts with its subject. */
    public Finding that(String subject, String predicate) {
        return about(subject, subject + predicate);
    }
}
