package dev.pugmark.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * A finished process, with what it printed. This is the one way in which tests start processes: it treats the program,
 * and whatever that says it lacks, as {@link Prerequisites}.
 */
public record Run(List<String> command, int status, String out, String err) {
    private static final long TIME_LIMIT_SECONDS = 300;

    /** Runs a command in {@code folder}. Arguments are converted with {@code toString}. */
    public static Run in(Path folder, Object... command) {
        return of(
                new ProcessBuilder(Arrays.stream(command).map(Object::toString).toList()).directory(folder.toFile()));
    }

    public static Run of(ProcessBuilder builder) {
        try {
            Path out = Files.createTempFile("run", ".out");
            Path err = Files.createTempFile("run", ".err");
            try {
                Process process = start(builder.redirectOutput(out.toFile()).redirectError(err.toFile()));
                process.getOutputStream().close();
                if (!process.waitFor(TIME_LIMIT_SECONDS, TimeUnit.SECONDS)) {
                    process.destroyForcibly();
                    throw new AssertionError(builder.command() + " did not end");
                }
                Run run = new Run(builder.command(), process.exitValue(), text(out), text(err));
                MissingTools.complaintIn(builder.redirectErrorStream() ? run.out : run.err)
                        .ifPresent(complaint -> Prerequisites.require(
                                false,
                                "something that " + run.command.getFirst() + " needs is not installed: " + complaint));
                return run;
            } finally {
                Files.delete(out);
                Files.delete(err);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new AssertionError(e);
        }
    }

    /** For a process that runs beside the test. */
    public static Process start(ProcessBuilder builder) throws IOException {
        String program = builder.command().getFirst();
        if (!program.contains("/")) {
            Prerequisites.tool(program);
        }
        builder.environment().put("DEBUGINFOD_URLS", "");
        // Compilers' complaints are recognised in English.
        builder.environment().put("LANGUAGE", "C");
        return builder.start();
    }

    /** Fails the test unless the status is 0. */
    public Run succeeded() {
        assertThat(status).as("status of %s%n%s", command, err).isZero();
        return this;
    }

    /** The standard output of a run that must have succeeded. */
    public List<String> lines() {
        return succeeded().out.lines().toList();
    }

    private static String text(Path file) throws IOException {
        return new String(Files.readAllBytes(file), UTF_8);
    }
}
