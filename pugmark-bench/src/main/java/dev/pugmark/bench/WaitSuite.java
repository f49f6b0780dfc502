package dev.pugmark.bench;

import java.nio.file.Path;
import java.util.List;

/** How true the profile of planted waits is, and what recording waits costs. Pugmark runs without privileges. */
final class WaitSuite {
    private static final String SOURCES = "pugmark-cli/src/test/resources/waits/";
    private static final String RECORD = "record -q --off-cpu -F 1000 -o data --";

    private final Bench bench;
    private final Table table = new Table("Measure", "Pugmark", "Peer", "Goal");

    WaitSuite(Bench bench) {
        this.bench = bench;
    }

    void run() {
        planted("C with frame pointers", bench.compile(SOURCES + "waits.c", "-O2 -pthread -fno-omit-frame-pointer"));
        planted("C without", bench.compile(SOURCES + "waits.c", "-O2 -pthread -fomit-frame-pointer"));
        planted(
                "Java",
                Path.of(System.getProperty("java.home"), "bin/java"),
                bench.root().resolve(SOURCES + "Waits.java"));
        Path switches = bench.compile("pugmark-bench/src/main/c/switches.c", "-O2 -pthread");
        pingPong(switches);
        double idle =
                Double.parseDouble(bench.output(record(switches, "idle", 2000)).strip());
        table.row(
                "The recorder's share of a core, with 2,000 idle threads",
                Table.number(idle) + "%",
                "",
                Table.atMost(idle, 5, "%"));
    }

    private void planted(String name, Object... program) {

        List<String> truths = bench.output(record(program))
                .lines()
                .filter(line -> line.matches("(on|short)_\\w+ \\d+"))
                .toList();
        double run = truths.stream().mapToLong(WaitSuite::lastNumber).sum();
        List<String> stacks = bench.output(bench.pugmark("export --format folded --off-cpu -i data"))
                .lines()
                .toList();
        double worst = -1;
        String where = "";
        for (String truth : truths) {
            String function = truth.substring(0, truth.indexOf(' '));
            // The forked child's own sleep has the same callers.
            long found = stacks.stream()
                    .filter(stack -> stack.contains(function) && !stack.matches(".*on_child;.*sleep.*"))
                    .mapToLong(WaitSuite::lastNumber)
                    .sum();
            double error = 100 * Math.abs(found - lastNumber(truth)) / run;
            where = error > worst ? function : where;
            worst = Math.max(worst, error);
        }
        table.row(
                "Worst error of a planted wait, as a part of the run: " + name,
                Table.number(worst) + "% (`" + where + "`)",
                "",
                Table.atMost(worst, 3, "%"));
    }

    /** On one CPU, where a switch is quickest. The program times itself. */
    private void pingPong(Path switches) {
        Object[] program = {"taskset", "-c", "0", switches, "pingpong"};
        List<List<String>> commands = List.of(
                Bench.command("env", "--", program),
                record(program),
                Bench.unprivileged(Bench.command("perf", "record -q --switch-events -F 1000 -o data --", program)));
        double[][] times = new double[commands.size()][bench.rounds()];
        for (int round = 0; round < bench.rounds(); round++) {
            for (int i = 0; i < times.length; i++) {
                times[i][round] = lastNumber(bench.output(commands.get(i)).strip());
            }
        }
        double alone = Race.Time.of(times[0]).median();
        double ours = 100 * (Race.Time.of(times[1]).median() / alone - 1);
        double perf = 100 * (Race.Time.of(times[2]).median() / alone - 1);
        table.row(
                "Slowdown of a pipe ping-pong with " + Table.number(2e9 / alone) + " switches a second",
                Table.number(ours) + "%",
                "perf `--switch-events`, " + Table.number(perf) + "%",
                Table.atMost(ours - perf, 5, " points more"));
    }

    private List<String> record(Object... program) {
        return Bench.unprivileged(bench.pugmark(RECORD, program));
    }

    private static long lastNumber(String line) {
        return Long.parseLong(line.substring(line.lastIndexOf(' ') + 1));
    }
}
