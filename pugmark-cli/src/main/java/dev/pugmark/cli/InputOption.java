package dev.pugmark.cli;

import dev.pugmark.base.bytes.Failures;
import dev.pugmark.recording.perfdata.Input;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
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
            description = "Use a --vmlinux of another build than the recorded one. A file's owner never matters here.")
    @SuppressWarnings("UnusedVariable")
    private boolean force;

    boolean isGiven() {
        return name != null;
    }

    Input input(Console console) {
        return input(name, console);
    }

    static Input input(@Nullable String name, Console console) {
        InputStream piped =
                "-".equals(name) ? console.in() : name == null && console.inIsPipe() ? unlessEmpty(console) : null;
        return piped != null ? Input.of(piped, "standard input") : Input.of(Path.of(name == null ? "perf.data" : name));
    }

    /** As in perf, a pipe wins over perf.data. But scripts leave empty ones behind, so wait and see whether it has data. */
    private static @Nullable InputStream unlessEmpty(Console console) {
        try {
            if (console.in().available() == 0 && Files.exists(Path.of("perf.data"))) {
                console.remark("standard input is a pipe, so it is read first; -i perf.data names the file");
            }
            PushbackInputStream in = new PushbackInputStream(console.in());
            int first = in.read();
            if (first < 0) {
                return null;
            }
            in.unread(first);
            return in;
        } catch (IOException e) {
            throw Failures.of("cannot read standard input", e);
        }
    }
}
