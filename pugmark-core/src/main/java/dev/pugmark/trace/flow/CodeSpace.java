package dev.pugmark.trace.flow;

/** The code that one thread sees during one stretch of time. Safe for use by many threads. */
public interface CodeSpace {
    /** Where there is no code, one that says why. */
    Code at(long address);
}
