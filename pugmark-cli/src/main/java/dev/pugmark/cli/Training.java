package dev.pugmark.cli;

import dev.pugmark.cli.live.LiveTraining;
import dev.pugmark.demangle.Demangler;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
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
    private static final String BUSY = "i=0; while [ $i -lt 150 ]; do i=$((i+1)); env true; done";

    private Training() {}

    private static void analyse(String recording, List<String> flags, Console silent) {
        for (String command : COMMANDS) {
            List<String> words = new ArrayList<>(List.of(command.split(" ")));
            words.addAll(List.of("-i", recording, "--jobs", "2"));
            words.addAll(command.startsWith("info") ? List.of() : flags);
            Main.run(words, silent);
        }
    }

    /** Only a recording of this machine leads through its kernel's symbols and its libraries' debug files. */
    private static void analyseThisMachine(Console silent) throws IOException {
        Path recording = Files.createTempFile("pugmark", ".data");
        try {
            for (String stacks : List.of("fp", "dwarf")) {
                Main.run(
                        List.of(
                                "record",
                                "-N",
                                "--call-graph",
                                stacks,
                                "-o",
                                recording.toString(),
                                "--",
                                "sh",
                                "-c",
                                BUSY),
                        silent);
                analyse(recording.toString(), List.of(), silent);
            }
        } finally {
            Files.deleteIfExists(recording);
            Files.deleteIfExists(Path.of(recording + ".old"));
        }
    }

    public static void main(String[] args) throws IOException {
        Console silent = new Console(
                InputStream.nullInputStream(), OutputStream.nullOutputStream(), OutputStream.nullOutputStream());
        LiveTraining.run(silent);
        analyse(args[0] + "/primes.data.zst", List.of("--symfs", args[0]), silent);
        analyseThisMachine(silent);
        FlowTraining.run(silent);
        Demangler.demangle("_ZNKSt6vectorIPKcSaIS1_EE4sizeEv.cold");
        for (Commands.Entry entry : Commands.ALL) {
            Main.run(List.of((entry.name() + " --help").split(" ")), silent);
        }
    }
}
