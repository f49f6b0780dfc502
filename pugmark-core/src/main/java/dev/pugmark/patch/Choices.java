package dev.pugmark.patch;

/** A value for each decision. */
public interface Choices {
    int of(Decision decision);
}
