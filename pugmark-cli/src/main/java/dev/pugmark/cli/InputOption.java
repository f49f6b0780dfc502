package dev.pugmark.cli;

import dev.pugmark.perfdata.Input;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The recording that a command reads. */
final class InputOption {
    @Option(
            names = {"-i", "--input"},
            paramLabel = "FILE",
            description = "The recording; - for standard input. Default: perf.data, or a pipe on standard input.")
    private @Nullable String name;

    @Option(
            names = {"-f", "--force"},
            description = "Accepted for perf's sake: a file's owner never matters here.")
    @SuppressWarnings("UnusedVariable")
    private boolean force;

    boolean isGiven() {
        return name != null;
    }

    Input input(Console console) {
        if ("-".equals(name) || (name == null && console.inIsPipe() && hasInput(console))) {
            return Input.of(console.in(), "standard input");
        }
        return Input.of(Path.of(name == null ? "perf.data" : name));
    }

    /** Scripts and test runners leave an idle pipe on standard input, which must not hide a perf.data that is there. */
    private static boolean hasInput(Console console) {
        try {
            return console.in().available() > 0 || !Files.exists(Path.of("perf.data"));
        } catch (IOException e) {
            return false;
        }
    }
}
