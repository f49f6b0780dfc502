package dev.pugmark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pugmark.testkit.Prerequisites;
import dev.pugmark.testkit.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A shell in a tmux server of the test's own, in which {@code pugmark} runs Pugmark. */
final class Tmux implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final Path folder;
    private final String settings;
    private int commands;

    Tmux(Path folder) throws IOException {
        this.folder = folder;
        List<String> java =
                Pugmark.command().stream().map(word -> "'" + word + "'").toList();
        // As the launcher does, it tells the JVM which streams are terminals.
        Files.writeString(folder.resolve("pugmark"), """
        #!/bin/sh
        echo $$ >pid
        [ -t 0 ] && in=true
        [ -t 1 ] && out=true
        exec %s -Dpugmark.stdin.terminal=$in -Dpugmark.stdout.terminal=$out %s "$@"
        """.formatted(
                        java.getFirst(), String.join(" ", java.subList(1, java.size()))));
        folder.resolve("pugmark").toFile().setExecutable(true);
        tmux(
                "-u",
                "-f",
                "/dev/null",
                "new-session",
                "-d",
                "-x",
                120,
                "-y",
                30,
                "PS1='$ ' PATH=.:$PATH LC_ALL=C.UTF-8 HISTFILE= PUGMARK_CACHE=cache exec bash --norc --noediting");
        settings = terminalSettings();
    }

    /** Starts a command line. */
    void start(String line) {
        commands++;
        type(line + "; echo \"ended " + commands + " with $?.\"");
        press("Enter");
    }

    void type(String text) {
        tmux("send-keys", "-l", text);
    }

    /** By tmux's names. */
    void press(String... keys) {
        for (String key : keys) {
            tmux("send-keys", key);
        }
    }

    void resize(int columns, int rows) {
        tmux("resize-window", "-x", columns, "-y", rows);
    }

    /** Of the last Pugmark that was started. */
    ProcessHandle process() throws IOException {
        return ProcessHandle.of(
                        Long.parseLong(Files.readString(folder.resolve("pid")).strip()))
                .orElseThrow();
    }

    /** The lines of the screen, once it shows all of these. */
    List<String> await(String... texts) {
        return await(lines -> Stream.of(texts).allMatch(String.join("\n", lines)::contains));
    }

    List<String> await(Predicate<List<String>> wanted) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        for (List<String> before = List.of(); ; LockSupport.parkNanos(40_000_000)) {
            List<String> lines = tmux("capture-pane", "-p").lines().toList();
            // Twice the same, so that it is not half drawn.
            if (lines.equals(before) && wanted.test(lines)) {
                return lines;
            }
            assertThat(deadline - System.nanoTime())
                    .as("the screen stayed at:%n%s", String.join("\n", lines))
                    .isPositive();
            before = lines;
        }
    }

    /** Waits for the command to end, and checks that the terminal is as it was. */
    List<String> awaitEnd(int status) {
        List<String> lines = await(
                screen -> screen.stream().anyMatch(line -> line.matches(".*ended " + commands + " with \\d+\\.")));
        assertThat(String.join("\n", lines)).contains("ended " + commands + " with " + status + ".");
        assertThat(ask("#{alternate_on} #{cursor_flag} #{keypad_cursor_flag} #{wrap_flag}"))
                .isEqualTo("0 1 0 1");
        assertThat(terminalSettings()).isEqualTo(settings);
        return lines;
    }

    String ask(String format) {
        return tmux("display-message", "-p", format).strip();
    }

    @Override
    public void close() {
        tmux("kill-server");
    }

    private String terminalSettings() {
        return Run.in(folder, "stty", "-g", "-F", ask("#{pane_tty}"))
                .succeeded()
                .out();
    }

    private String tmux(Object... words) {
        return Run.in(
                        folder,
                        Stream.concat(
                                        Stream.of(Prerequisites.tool("tmux"), "-S", folder.resolve("socket")),
                                        Stream.of(words))
                                .toArray())
                .succeeded()
                .out();
    }
}
