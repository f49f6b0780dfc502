package dev.pugmark.bench;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Sampling by timer beside perf events: whether the two agree, and what each costs the program. */
final class TimerSuite {
    private static final int HOTTEST = 10;
    private static final double NOISE_IN_STANDARD_ERRORS = 3.7;

    private final Bench bench;
    private final Path refuse;
    private final Table table = new Table(
            "Program",
            "Alone",
            "Slower by timer",
            "By perf events",
            "Goal",
            "Samples",
            "Of the hottest 10, beyond noise");

    TimerSuite(Bench bench) {
        this.bench = bench;
        refuse = bench.compile("pugmark-cli/src/test/resources/timer/refuse.c", "-O2");
    }

    void run() {
        Path java = Path.of(System.getProperty("java.home"), "bin/java");
        compare("xz", "head -c 16M " + java.resolveSibling("../lib/server/libjvm.so") + " | xz -T1 >/dev/null");
        compare(
                "`make -j2` with g++",
                "printf 'all: a b\\na b:; g++ -O2 -c %s -o /dev/null' "
                        + bench.inputs().resolve("heavy.cc") + " | make -s -j2 -f -");
        Path source = bench.root().resolve("pugmark-bench/src/main/resources/java/Sorting.java");
        bench.output(Bench.command(java.resolveSibling("javac"), "-d .", source));
        compare("Java", java + " -cp . Sorting");
    }

    private void compare(String name, String script) {
        String timed = "start=${EPOCHREALTIME/[.,]}; " + script + "; echo micros $((${EPOCHREALTIME/[.,]} - start))";
        Object[] program = {"bash", "-c", timed};
        List<List<String>> commands = List.of(
                Bench.command("env", "--", program),
                Bench.unprivileged(Bench.command(
                        "env",
                        refuse.toString(),
                        bench.pugmark("profile -o timer --", program).toArray())),
                Bench.unprivileged(bench.pugmark("profile -o events --", program)));
        double[][] seconds = new double[commands.size()][bench.rounds()];
        for (int round = 0; round < bench.rounds(); round++) {
            for (int i = 0; i < commands.size(); i++) {
                String first = bench.output(commands.get(i)).lines().findFirst().orElseThrow();
                seconds[i][round] = Long.parseLong(first.substring("micros ".length())) / 1e6;
            }
        }
        double alone = Race.Time.of(seconds[0]).median();
        double slowdown = 100 * (Race.Time.of(seconds[1]).median() / alone - 1);
        Map<String, long[]> timer = functionsIn("timer");
        table.row(
                name,
                Table.number(alone) + " s",
                Table.number(slowdown) + "%",
                Table.number(100 * (Race.Time.of(seconds[2]).median() / alone - 1)) + "%",
                Table.atMost(slowdown, 3, "%"),
                String.valueOf(total(timer, 1)),
                beyondNoise(timer, functionsIn("events")));
    }

    /** Each function's own time and samples. */
    private Map<String, long[]> functionsIn(String file) {
        Map<String, long[]> functions = new HashMap<>();
        String query = "select sum(period), count(*), coalesce(symbol, dso) from samples group by 3";
        bench.output(bench.pugmark("sql --format csv -i " + file, query))
                .lines()
                .skip(1)
                .map(line -> line.split(",", 3))
                .forEach(row -> functions.put(row[2], new long[] {Long.parseLong(row[0]), Long.parseLong(row[1])}));
        return functions;
    }

    private static String beyondNoise(Map<String, long[]> timer, Map<String, long[]> events) {
        List<String> beyond = new ArrayList<>();
        events.entrySet().stream()
                .sorted(Comparator.comparingLong(function -> -function.getValue()[0]))
                .limit(HOTTEST)
                .forEach(function -> {
                    double theirs = (double) function.getValue()[0] / total(events, 0);
                    double ours = (double) timer.getOrDefault(function.getKey(), new long[1])[0] / total(timer, 0);
                    double error = Math.sqrt(theirs * (1 - theirs) * (1.0 / total(timer, 1) + 1.0 / total(events, 1)));
                    if (Math.abs(ours - theirs) > NOISE_IN_STANDARD_ERRORS * error) {
                        beyond.add("`" + function.getKey() + "`: " + Table.number(100 * ours) + "% against "
                                + Table.number(100 * theirs) + "%");
                    }
                });
        return beyond.isEmpty() ? "none" : String.join("; ", beyond);
    }

    private static long total(Map<String, long[]> functions, int column) {
        return functions.values().stream().mapToLong(sums -> sums[column]).sum();
    }
}
