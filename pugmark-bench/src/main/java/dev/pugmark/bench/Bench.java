package dev.pugmark.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** Where the benchmarks find their tools and inputs, and how often they run each command. */
record Bench(Path root, Path corpus, Path inputs, Path scratch, String newPerf, String samply, int rounds) {
    static final int HEAP_MB = 256;

    static Bench fromProperties() {
        return new Bench(
                Path.of(property("root")),
                Path.of(property("corpus")),
                Path.of(property("inputs")),
                Path.of(property("scratch")),
                property("perf"),
                property("samply"),
                Integer.parseInt(property("rounds")));
    }

    static String property(String name) {
        return Objects.requireNonNull(System.getProperty("bench." + name), name);
    }

    /** The program, the words split at spaces, then arguments that stay whole. */
    static List<String> command(Object program, String words, Object... more) {
        return Stream.of(Stream.of(program), Stream.of(words.split(" ")), Stream.of(more))
                .flatMap(part -> part.map(Object::toString))
                .toList();
    }

    static List<String> unprivileged(List<String> command) {
        return System.getProperty("user.name").equals("root")
                ? command("setpriv", "--bounding-set=-all --inh-caps=-all", command.toArray())
                : command;
    }

    List<String> pugmark(String words, Object... more) {
        return command(root.resolve("pugmark"), words, more);
    }

    List<Race.Time> race(List<List<String>> commands) {
        return new Race(scratch, rounds, HEAP_MB).run(commands);
    }

    /** Runs a command that must succeed, untimed. */
    String output(List<String> command) {
        try {
            Path errors = scratch.resolve("errors");
            Process process = Race.builder(command, scratch, HEAP_MB)
                    .redirectError(errors.toFile())
                    .start();
            process.getOutputStream().close();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            if (process.onExit().join().exitValue() != 0) {
                throw new IllegalStateException(command + " failed: " + Files.readString(errors));
            }
            return output;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Compiles a C file of the checkout into the scratch folder. */
    Path compile(String source, String flags) {
        Path file = root.resolve(source);
        Path program = scratch.resolve(file.getFileName() + ".out");
        List<String> words = new ArrayList<>(List.of("gcc", file.toString(), "-o", program.toString()));
        words.addAll(List.of(flags.split(" ")));
        output(words);
        return program;
    }
}
