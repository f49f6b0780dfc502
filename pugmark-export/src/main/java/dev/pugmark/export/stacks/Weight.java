package dev.pugmark.export.stacks;

/** What a stack counts. */
public enum Weight {
    SAMPLES,
    PERIOD
}
