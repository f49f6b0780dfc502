package dev.pugmark.cli;

import dev.pugmark.binary.demangle.Demangler;
import dev.pugmark.cli.live.LiveTraining;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

/** Runs the common commands once, so that the build can save what the JVM learned as its AOT cache. */
public final class Training {
    private static final List<String> COMMANDS = List.of(
            "report --stdio",
            "report --no-children -n --sort srcline,sym --header",
            "annotate",
            "script",
            "script -F +srcline --ns --no-inline",
            "export --format folded",
            "export --format flamegraph",
            "export --format html",
            "export --format pprof",
            "info --json");
    private static final String QUERY = "select * from samples join stacks using (stack_id) join recordings on true";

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

    /** One class that is not in the cache makes the JVM open and index all jars. */
    private static void loadAnalysisClasses() throws IOException, ReflectiveOperationException, URISyntaxException {
        try (JarFile core = new JarFile(new File(Demangler.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI()))) {
            for (String name : core.stream().map(JarEntry::getName).toList()) {
                if (name.matches("dev/pugmark/(base|binary|machine|pass|recording|stack)/[\\w$/]+\\.class")) {
                    Class.forName(name.replace(".class", "").replace('/', '.'));
                }
            }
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

    public static void main(String[] args) throws IOException, ReflectiveOperationException, URISyntaxException {
        Console silent = new Console(
                InputStream.nullInputStream(), OutputStream.nullOutputStream(), OutputStream.nullOutputStream());
        LiveTraining.run(silent);
        analyse(args[0] + "/primes.data.zst", List.of("--symfs", args[0]), silent);
        analyseThisMachine(silent);
        FlowTraining.run(silent);
        CoreSightTraining.run(silent);
        Main.run(List.of("sql", "-i", args[0] + "/primes.data.zst", "--symfs", args[0], QUERY), silent);
        Main.startPreparing();
        // Without its binary, for the remarks.
        Main.run(List.of("report", "-i", args[0] + "/primes.data.zst"), silent);
        loadAnalysisClasses();
        Demangler.demangle("_ZNKSt6vectorIPKcSaIS1_EE4sizeEv.cold");
        for (Commands.Entry entry : Commands.ALL) {
            Main.run(List.of((entry.name() + " --help").split(" ")), silent);
        }
    }
}
