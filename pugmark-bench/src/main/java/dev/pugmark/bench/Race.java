package dev.pugmark.bench;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;

/** Times commands in turn, round after round, so that a change in the machine's load touches all alike. */
public final class Race {
    /** The wall time of a command over the rounds, in seconds. */
    public record Time(double median, double lowest, double highest) {
        @Override
        public String toString() {
            return String.format(Locale.ROOT, "%.3f s (%.3f-%.3f)", median, lowest, highest);
        }
    }

    private static final long LIMIT_SECONDS = 45;
    private static final long LONG_SECONDS = 10;

    private final Path folder;
    private final int rounds;

    public Race(Path folder, int rounds) {
        this.folder = folder;
        this.rounds = rounds;
    }

    /** Output is discarded. A command that fails is an error; a long one runs once, and counts as the limit at most. */
    public List<Time> run(List<List<String>> commands) {
        double[][] seconds = new double[commands.size()][rounds];
        for (int round = 0; round < rounds; round++) {
            for (int i = 0; i < commands.size(); i++) {
                seconds[i][round] = round > 0 && seconds[i][0] >= LONG_SECONDS ? seconds[i][0] : time(commands.get(i));
            }
        }
        List<Time> times = new ArrayList<>();
        for (double[] each : seconds) {
            Arrays.sort(each);
            times.add(new Time(each[rounds / 2], each[0], each[rounds - 1]));
        }
        return times;
    }

    private double time(List<String> command) {
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectInput(new File("/dev/null"))
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.DISCARD);
        builder.environment().put("PUGMARK_JAVA_OPTS", "-Xmx256m");
        builder.environment().put("DEBUGINFOD_URLS", "");
        try {
            long start = System.nanoTime();
            Process process = builder.start();
            if (!process.waitFor(LIMIT_SECONDS, TimeUnit.SECONDS)) {
                process.descendants().forEach(ProcessHandle::destroyForcibly);
                process.destroyForcibly().waitFor();
            } else if (process.exitValue() != 0) {
                throw new IllegalStateException(command + " failed with status " + process.exitValue());
            }
            return (System.nanoTime() - start) / 1e9;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }
}
