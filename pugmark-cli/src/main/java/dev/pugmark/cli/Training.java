package dev.pugmark.cli;

import dev.pugmark.cli.live.LiveTraining;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;

/** Runs the common commands once, so that the build can save what the JVM learned as its AOT cache. */
public final class Training {
    private static final List<String> COMMANDS = List.of(
            "report --stdio",
            "report --no-children -n --sort srcline,sym --header",
            "script",
            "script -F +srcline --ns --no-inline",
            "export --format folded",
            "export --format flamegraph",
            "info --json");

    private Training() {}

    public static void main(String[] args) {
        Console silent = new Console(
                InputStream.nullInputStream(), OutputStream.nullOutputStream(), OutputStream.nullOutputStream());
        LiveTraining.run(silent);
        String example = args[0] + "/primes.data.zst";
        for (String command : COMMANDS) {
            List<String> words = new ArrayList<>(List.of(command.split(" ")));
            words.addAll(List.of("-i", example));
            words.addAll(command.startsWith("info") ? List.of() : List.of("--symfs", args[0], "--jobs", "2"));
            Main.run(words, silent);
        }
        for (Commands.Entry entry : Commands.ALL) {
            Main.run(List.of((entry.name() + " --help").split(" ")), silent);
        }
    }
}
