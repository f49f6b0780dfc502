package dev.pugmark.analysis.profile;

/** What a profile counts. */
public enum ProfileKind {
    SAMPLES,
    /** Each entry of a sample's branch stack. */
    BRANCHES,
    /** The samples that touched memory, weighted by their latency where they have one. */
    ACCESSES
}
