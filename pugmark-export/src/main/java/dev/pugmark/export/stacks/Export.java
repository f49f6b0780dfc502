package dev.pugmark.export.stacks;

import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.base.finding.Finding;
import java.io.OutputStream;
import java.util.List;

/** A recording that has been read for one format. */
public interface Export {
    Selection selection();

    void write(OutputStream out);

    /** What the user should know about the file, beyond the profile's summary. Complete once it is written. */
    default List<Finding> findings() {
        return selection().findings();
    }

    /** Whether a trace went into it, so that a lack of samples is no fault. */
    default boolean hasCalls() {
        return false;
    }
}
