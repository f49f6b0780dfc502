package dev.pugmark.bench;

import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** How often {@code diff}, with five runs a side, catches a small slowdown, and how often it marks a program against itself. */
final class GateSuite {
    private static final int RUNS = 5;

    /** Sets of runs of an unchanged program. Each pair of them is compared, which makes 21. */
    private static final int SETS = 7;

    private static final int TRIALS = 10;

    private final Bench bench;
    private final Table table = new Table("Measure", "Pugmark", "Goal");

    GateSuite(Bench bench) {
        this.bench = bench;
    }

    void run() {
        Path program = bench.compile("pugmark-bench/src/main/c/gate.c", "-O2");
        record("c", SETS, program, 400);
        record("slow", TRIALS / 2, program, 440);
        long caught = IntStream.range(0, TRIALS)
                .filter(trial -> diff("c" + trial % SETS, "slow" + trial / 2)
                        .matches("(?s).* \\+[2-9]\\.\\d\\d% +[\\d.]+% \\*  changed\n.*"))
                .count();
        table.row(
                "A function of 40% gets 10% slower, and is marked with over 2 points",
                caught + " of " + TRIALS, caught >= 9 ? "9" : "9, **missed**");
        falseAlarms("C", "c");
        Path java = Path.of(System.getProperty("java.home"), "bin/java");
        bench.output(Bench.command(
                java.resolveSibling("javac"),
                "-d .",
                bench.root().resolve("pugmark-bench/src/main/resources/java/Sorting.java")));
        record("java", SETS, java, "-cp", ".", "Sorting", 25);
        falseAlarms("Java", "java");
    }

    private void falseAlarms(String language, String name) {
        int alarms = 0;
        int pairs = 0;
        for (int first = 0; first < SETS; first++) {
            for (int second = first + 1; second < SETS; second++, pairs++) {
                alarms += diff(name + first, name + second).contains("% *  ") ? 1 : 0;
            }
        }
        table.row(
                "A " + language + " program against itself has a function marked",
                alarms + " of " + pairs,
                alarms <= 1 ? "at most 1" : "at most 1, **missed**");
    }

    private void record(String name, int sets, Object... program) {
        for (int set = 0; set < sets; set++) {
            bench.output(
                    Bench.unprivileged(bench.pugmark("profile -r " + RUNS + " -o " + name + set + " --", program)));
        }
    }

    private String diff(String before, String after) {
        return bench.output(bench.pugmark("diff --before " + runsOf(before) + " --after " + runsOf(after)));
    }

    private static String runsOf(String set) {
        return IntStream.rangeClosed(1, RUNS).mapToObj(run -> set + "." + run).collect(Collectors.joining(" "));
    }
}
