package dev.pugmark.linux.process;

import java.util.List;
import java.util.Map;

/**
 * A command to run.
 *
 * @param environment variables to add to ours, or to replace
 * @param outputToError whether its standard output goes to standard error, because ours carries a recording
 * @param isSilenced whether all three of its standard streams are /dev/null
 */
public record Launch(List<String> command, Map<String, String> environment, boolean outputToError, boolean isSilenced) {
    public Launch(List<String> command, Map<String, String> environment, boolean outputToError) {
        this(command, environment, outputToError, false);
    }

    public Launch(List<String> command) {
        this(command, Map.of(), false);
    }
}
