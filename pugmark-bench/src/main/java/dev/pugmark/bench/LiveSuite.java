package dev.pugmark.bench;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The cost of counting beside C, and of recording beside perf. */
final class LiveSuite {
    private static final int OVERHEAD_ROUNDS_FACTOR = 3;

    private final Bench bench;
    private final Table table = new Table("Measure", "Pugmark", "Peer", "Goal");
    private final Path workload;

    LiveSuite(Bench bench) {
        this.bench = bench;
        workload = bench.compile(
                "pugmark-cli/src/test/resources/dev/pugmark/cli/live/workload.c",
                "-O1 -fno-omit-frame-pointer -pthread");
    }

    void run() {
        reads();
        overhead();
        loss();
    }

    /** The fastest of many short iterations on both sides, since the machine's speed drifts. */
    private void reads() {
        String inC = bench.output(List.of(
                bench.compile("pugmark-jmh/src/test/c/read-loop.c", "-O2").toString()));
        String inJava = jmh("ReadBenchmark -i 1000 -r 3ms");
        double call = find(inJava, "path = system-call.*?\\(min, avg, max\\) = \\(([\\d.]+)");
        double callInC = find(inC, "system-call +min +([\\d.]+)");
        double user = find(inJava, "path = user-mode.*?\\(min, avg, max\\) = \\(([\\d.]+)");
        double userInC = find(inC, "instructions +min +([\\d.]+)");
        table.row(
                "Reading a counter by system call",
                nanos(call),
                "C, " + nanos(callInC),
                Table.atMost(call / callInC, 1.15, " times"));
        table.row(
                "Reading it in user mode",
                nanos(user),
                "C, " + nanos(userInC),
                Table.atMost(user - userInC, 15, " ns more"));
        String allocation = jmh("ReadBenchmark -i 2 -prof gc");
        double bytes = Math.max(
                find(allocation, "alloc.rate.norm +system-call +avgt +\\d+ +[≈ ]*(10⁻|[\\d.]+)"),
                find(allocation, "alloc.rate.norm +user-mode +avgt +\\d+ +[≈ ]*(10⁻|[\\d.]+)"));
        table.row(
                "Allocated by a read, once compiled",
                Math.round(bytes) + " bytes",
                "",
                Table.atMost((double) Math.round(bytes), 0, ""));
    }

    private String jmh(String words) {
        return bench.output(Bench.command(bench.root().resolve("scripts/jmh"), words));
    }

    /** The program times itself, so that the recorder's start is left out. */
    private void overhead() {
        String record = "record -q -g -F 4000 -o data --";
        List<List<String>> commands = List.of(
                Bench.command(workload, "timed 1500"),
                bench.pugmark(record, workload, "timed", 1500),
                Bench.command("perf", record, workload, "timed", 1500));
        double[][] times = new double[commands.size()][OVERHEAD_ROUNDS_FACTOR * bench.rounds()];
        for (int round = 0; round < times[0].length; round++) {
            for (int i = 0; i < times.length; i++) {
                times[i][round] = find(bench.output(commands.get(i)), "(\\d+)");
            }
        }
        double alone = Race.Time.of(times[0]).median();
        table.row(
                "Slowdown of one busy thread at `-g -F 4000`",
                percentMore(Race.Time.of(times[1]).median(), alone),
                "perf, " + percentMore(Race.Time.of(times[2]).median(), alone),
                "perf's, within the noise");
    }

    private void loss() {
        String record = "record -q -e minor-faults -c 1 -d -o data --";
        long ours = lost(bench.pugmark(record, workload, "faults", 1_000_000));
        long theirs = lost(Bench.command("perf", record, workload, "faults", 1_000_000));
        table.row(
                "Samples lost of a million faults, at `-c 1 -d`",
                Long.toString(ours),
                "perf, " + theirs,
                Table.atMost((double) ours, 0, ""));
    }

    private long lost(List<String> recorder) {
        bench.output(recorder);
        return (long) find(bench.output(bench.pugmark("info --json -i data")), "\"lost\": *(\\d+)");
    }

    /** JMH writes a tiny number as a power of ten, which counts as zero. */
    static double find(String text, String pattern) {
        Matcher found = Pattern.compile(pattern, Pattern.DOTALL).matcher(text);
        if (!found.find()) {
            throw new IllegalStateException("no " + pattern + " in " + text);
        }
        return found.group(1).equals("10⁻") ? 0 : Double.parseDouble(found.group(1));
    }

    private static String nanos(double value) {
        return Table.number(value) + " ns";
    }

    private static String percentMore(double time, double alone) {
        return String.format(Locale.ROOT, "%.1f%%", 100 * (time / alone - 1));
    }
}
