package dev.pugmark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.testkit.Run;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Runs the command in this JVM, as a user would from a shell. */
public final class Pugmark {
    private Pugmark() {}

    /** Arguments are converted with {@code toString}. */
    public static Run run(Object... args) {
        return withInput(InputStream.nullInputStream(), args);
    }

    public static Run withInput(InputStream in, Object... args) {
        List<String> words = Arrays.stream(args).map(Object::toString).toList();
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int status = Main.run(words, new Console(in, out, err));
        return new Run(words, status, out.toString(UTF_8), err.toString(UTF_8));
    }

    /** The command line that runs Pugmark in a JVM of its own, for tests of streams, signals and the environment. */
    public static List<String> command(Object... args) {
        List<String> words = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-Xmx256m",
                "-cp",
                System.getProperty("java.class.path"),
                Main.class.getName()));
        Arrays.stream(args).map(Object::toString).forEach(words::add);
        return words;
    }
}
