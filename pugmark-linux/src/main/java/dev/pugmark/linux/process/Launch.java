package dev.pugmark.linux.process;

import java.util.List;
import java.util.Map;

/**
 * A command to run.
 *
 * @param environment variables to add to ours, or to replace
 * @param outputToError whether its standard output goes to standard error, because ours carries a recording
 */
public record Launch(List<String> command, Map<String, String> environment, boolean outputToError) {
    public Launch(List<String> command) {
        this(command, Map.of(), false);
    }
}
