package dev.pugmark.cli;

/** A command: picocli fills its fields, then it runs. It fails by throwing {@code PugmarkException}. */
public interface Action {
    /** Returns the exit status. */
    int run(Console console);
}
