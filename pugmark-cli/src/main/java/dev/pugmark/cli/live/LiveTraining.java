package dev.pugmark.cli.live;

import dev.pugmark.cli.Console;
import dev.pugmark.cli.Main;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** Counts and records a trivial command, so that the AOT cache holds the classes and call sites that this takes. */
public final class LiveTraining {
    private LiveTraining() {}

    /** Where the kernel refuses, the commands fail quietly and the cache holds less. */
    public static void run(Console silent) {
        try {
            Path output = Files.createTempFile("pugmark", ".data");
            try {
                Main.run(List.of("record", "-g", "-N", "-o", output.toString(), "--", "sleep", "0.05"), silent);
                // Until the unwinder runs, a JVM's samples wait, and one that ends early takes its names along.
                String java =
                        Path.of(System.getProperty("java.home"), "bin", "java").toString();
                String script = "\"$0\" --validate-modules >/dev/null 2>&1";
                Main.run(
                        List.of(
                                "record",
                                "--call-graph",
                                "auto",
                                "-N",
                                "-o",
                                output.toString(),
                                "--",
                                "sh",
                                "-c",
                                script,
                                java),
                        silent);
                Main.run(List.of("stat", "--", "true"), silent);
            } finally {
                Files.delete(output);
                Files.deleteIfExists(Path.of(output + ".old"));
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
