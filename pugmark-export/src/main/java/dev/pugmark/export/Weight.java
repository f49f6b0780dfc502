package dev.pugmark.export;

/** What a stack counts. */
public enum Weight {
    SAMPLES,
    PERIOD
}
