package dev.pugmark.analysis.profile;

/** What a stack counts. */
public enum Measure {
    SAMPLES,
    PERIOD
}
