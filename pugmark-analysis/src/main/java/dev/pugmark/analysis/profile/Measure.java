package dev.pugmark.analysis.profile;

/** What a stack counts: its samples, or their periods, which are in the {@linkplain Event#unit unit} of their event. */
public enum Measure {
    SAMPLES,
    PERIOD
}
