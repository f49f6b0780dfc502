package dev.pugmark.cli;

import dev.pugmark.base.bytes.Failures;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.recording.perfdata.Input;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The recording that a command reads. */
final class InputOption {
    @Option(
            names = {"-i", "--input"},
            paramLabel = "FILE",
            description = "The recording; - for standard input. Default: perf.data, or a pipe on standard input.")
    private @Nullable String name;

    @Mixin
    final ForceFlag force = new ForceFlag();

    @Mixin
    final BareTraceFlags bare = new BareTraceFlags();

    boolean isGiven() {
        return name != null || bare.isGiven();
    }

    Input input(Console console) {
        Input trace = bare.input(name != null);
        return trace != null ? trace : input(name, console);
    }

    /** For a command that adds up every -i, each of which can be a glob. All are repeatable. */
    List<Input> inputs(List<String> names, Console console) {
        if (names.isEmpty() || bare.isGiven()) {
            return List.of(input(console).repeatable());
        }
        List<Input> inputs = new ArrayList<>();
        if (names.contains("-")) {
            inputs.add(input("-", console).repeatable());
        }
        Globs.files(names).forEach(file -> inputs.add(Input.of(file).repeatable()));
        return inputs;
    }

    /** Opens a trace for an action, and then prints what there is to remark, even if that fails. */
    static int withTrace(Input input, SymbolFlags sources, Console console, ToIntFunction<OpenRecording> action) {
        try (OpenRecording recording = new OpenRecording(input, sources.analysis())) {
            try {
                return action.applyAsInt(recording);
            } finally {
                console.report(recording.findings().list());
            }
        }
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
