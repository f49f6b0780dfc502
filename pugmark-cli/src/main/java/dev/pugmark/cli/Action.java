package dev.pugmark.cli;

import java.util.List;

/** A command: picocli fills its fields, then it runs. It fails by throwing {@code PugmarkException}. */
public interface Action {
    /** Returns the exit status. */
    int run(Console console);

    /** Names that shared flags bring along, but that mean something else to perf's command of this name. */
    default List<String> withheldNames() {
        return List.of();
    }
}
