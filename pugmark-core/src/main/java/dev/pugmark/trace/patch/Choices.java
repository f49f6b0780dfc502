package dev.pugmark.trace.patch;

/** A value for each decision. */
public interface Choices {
    int of(Decision decision);
}
