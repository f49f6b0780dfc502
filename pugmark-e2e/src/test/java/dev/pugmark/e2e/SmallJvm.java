package dev.pugmark.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pugmark.cli.Console;
import dev.pugmark.cli.Main;
import dev.pugmark.cli.Pugmark;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Runs many command lines in one JVM with a heap of 256 MB, each with a time-out. */
final class SmallJvm {
    private static final int SECONDS_EACH = 60;
    private static final int TIMED_OUT = 124;

    private SmallJvm() {}

    /** The commands' words are separated by spaces, and their files are named relative to {@code folder}. */
    static List<Run> run(Path folder, List<String> commands) throws IOException {
        List<String> words = Pugmark.command(commands.toArray());
        words.set(words.indexOf(Main.class.getName()), SmallJvm.class.getName());
        ProcessBuilder builder = new ProcessBuilder(words).directory(folder.toFile());
        builder.environment().put("PUGMARK_CACHE", folder.resolve("cache").toString());
        List<String> statuses = Run.of(builder).lines();
        List<Run> runs = new ArrayList<>();
        for (int i = 0; i < commands.size(); i++) {
            runs.add(new Run(
                    List.of(commands.get(i)),
                    Integer.parseInt(statuses.get(i)),
                    new String(Files.readAllBytes(folder.resolve(i + ".out")), UTF_8),
                    Files.readString(folder.resolve(i + ".err"))));
        }
        return runs;
    }

    public static void main(String[] commands) throws Exception {
        for (int i = 0; i < commands.length; i++) {
            List<String> words = List.of(commands[i].split(" "));
            try (OutputStream out = Files.newOutputStream(Path.of(i + ".out"));
                    OutputStream err = Files.newOutputStream(Path.of(i + ".err"))) {
                FutureTask<Integer> status =
                        new FutureTask<>(() -> Main.run(words, new Console(InputStream.nullInputStream(), out, err)));
                Thread.ofPlatform().daemon().start(status);
                System.out.println(status.get(SECONDS_EACH, TimeUnit.SECONDS));
            } catch (TimeoutException e) {
                System.out.println(TIMED_OUT);
            }
        }
    }
}
