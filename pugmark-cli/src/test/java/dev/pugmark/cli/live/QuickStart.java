package dev.pugmark.cli.live;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;

/**
 * The command line of {@link Pugmark#command}, with an archive of its classes. The live tests start hundreds of JVMs, and this
 * halves what each takes to start, as the launcher's cache does for users.
 */
final class QuickStart {
    private static List<String> command;

    private QuickStart() {}

    static synchronized List<String> command() {
        if (command == null) {
            try {
                command = make();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return command;
    }

    private static List<String> make() throws IOException {
        // Another JVM may be running these tests too.
        Path folder = Files.createDirectories(Prerequisites.root()
                .resolve("pugmark-cli/target/start-" + ProcessHandle.current().pid()));
        List<String> words = Pugmark.command();
        int classPath = words.indexOf("-cp") + 1;
        List<String> jars = new ArrayList<>();
        for (String entry : words.get(classPath).split(File.pathSeparator, -1)) {
            // Maven ends the path in a separator.
            if (entry.isEmpty()) {
                continue;
            }
            // An archive takes classes only from jars.
            jars.add(Files.isDirectory(Path.of(entry)) ? pack(entry, folder.resolve(jars.size() + ".jar")) : entry);
        }
        words.set(classPath, String.join(File.pathSeparator, jars));
        words.add(1, "-Xlog:disable");
        Path archive = folder.resolve("classes.jsa");
        List<String> training = new ArrayList<>(words);
        training.add(1, "-XX:ArchiveClassesAtExit=" + archive);
        training.addAll(List.of("profile", "--", "sleep", "0.1"));
        ProcessBuilder builder = new ProcessBuilder(training).directory(folder.toFile());
        builder.environment().put("PUGMARK_CACHE", folder.resolve("cache").toString());
        Run.of(builder).succeeded();
        try (Stream<Path> made = Files.walk(folder)) {
            made.forEach(file -> file.toFile().deleteOnExit());
        }
        words.add(1, "-XX:SharedArchiveFile=" + archive);
        return List.copyOf(words);
    }

    private static String pack(String classes, Path jar) {
        int status = ToolProvider.findFirst("jar")
                .orElseThrow()
                .run(System.out, System.err, "-c0Mf", jar.toString(), "-C", classes, ".");
        assertThat(status).as("packing %s", classes).isZero();
        return jar.toString();
    }
}
