package dev.pugmark.bench;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Times commands in turn, round after round, so that a change in the machine's load touches all alike. */
final class Race {
    /** The wall time of a command over the rounds, in seconds. */
    record Time(double median, double lowest, double highest) {
        static Time of(double... seconds) {
            double[] sorted = Arrays.stream(seconds).sorted().toArray();
            return new Time(sorted[sorted.length / 2], sorted[0], sorted[sorted.length - 1]);
        }

        boolean wasStopped() {
            return median >= LIMIT_SECONDS;
        }

        @Override
        public String toString() {
            String range = lowest == highest ? "" : " (" + Table.number(lowest) + "–" + Table.number(highest) + ")";
            return wasStopped() ? "stopped at " + LIMIT_SECONDS + " s" : Table.number(median) + " s" + range;
        }
    }

    private static final long LIMIT_SECONDS = 45;
    private static final long LONG_SECONDS = 9;

    private final Path folder;
    private final int rounds;
    private final int heapMegabytes;

    Race(Path folder, int rounds, int heapMegabytes) {
        this.folder = folder;
        this.rounds = rounds;
        this.heapMegabytes = heapMegabytes;
    }

    static ProcessBuilder builder(List<String> command, Path folder, int heapMegabytes) {
        ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
        builder.environment().put("PUGMARK_JAVA_OPTS", "-Xmx" + heapMegabytes + "m");
        builder.environment().put("DEBUGINFOD_URLS", "");
        return builder;
    }

    /** Output is discarded. A command that fails is an error; a long one runs once, and counts as the limit at most. */
    List<Time> run(List<List<String>> commands) {
        double[][] seconds = new double[commands.size()][rounds];
        for (int round = 0; round < rounds; round++) {
            for (int i = 0; i < commands.size(); i++) {
                seconds[i][round] = round > 0 && seconds[i][0] >= LONG_SECONDS ? seconds[i][0] : time(commands.get(i));
            }
        }
        return Stream.of(seconds).map(Time::of).toList();
    }

    private double time(List<String> command) {
        ProcessBuilder builder = builder(command, folder, heapMegabytes)
                .redirectInput(new File("/dev/null"))
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .redirectError(ProcessBuilder.Redirect.DISCARD);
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
