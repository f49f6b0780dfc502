package dev.pugmark.sql;

import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.recording.perfdata.Input;

/** A recording that tables are read from. Nothing is opened until a scan needs it. */
public interface Source {
    /** For messages. */
    String name();

    /** Its absolute path, or its URI where it is not a local file. */
    String place();

    /** Called once for each scan, on the scan's thread. The input must allow more than one pass. */
    Input input();

    AnalysisOptions options(Input input);

    /** Whether the column {@code command} has the recorded program's arguments. */
    default boolean showsArguments() {
        return true;
    }
}
