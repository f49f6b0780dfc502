package dev.pugmark.bench;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Whole commands on sampled recordings, beside perf and samply. */
final class CommandSuite {
    private static final int TINY_ROUNDS_FACTOR = 5;
    private static final String SOURCE_LINES = "report --stdio --sort srcline";

    private final Bench bench;
    private final Table table = Table.ofRatios();

    CommandSuite(Bench bench) {
        this.bench = bench;
    }

    void run() {
        besidePerf("report --stdio", "fp.data", 30);
        besidePerf("report --stdio --no-children", "fp.data", 5);
        besidePerf("script", "fp.data", 8);
        besidePerf("report --stdio", "dwarf.data", 6);
        besideSamply();
        besidePerf("report --stdio", "build.data", 3);
        besidePerf(SOURCE_LINES, "jvm.data", 3);
        besidePerf(
                title(SOURCE_LINES, "jvm.data") + ", with an empty cache",
                SOURCE_LINES,
                List.of("-i", bench.inputs().resolve("jvm.data")),
                3,
                List.of("sh", "-c", "PUGMARK_CACHE=$(mktemp -d -p \"$PWD\") exec \"$@\"", "sh"));
        besidePerf(SOURCE_LINES, "jvm-stacks.data", 3);
        besidePerf("`record -- true`", "record -o scratch.data -- true", List.of(), 2);
        // Most of perf's time above is a wait for its thread that follows BPF programs.
        besidePerf(
                "`record --no-bpf-event -- true`",
                "record --no-bpf-event -o scratch.data -- true",
                List.of(),
                Table.NO_GOAL);
        besideReport();
        besideEmptyProgram("tiny.data");
        besideEmptyProgram("tiny-user.data");
    }

    private void besidePerf(String words, String input, double goal) {
        besidePerf(title(words, input), words, List.of("-i", bench.inputs().resolve(input)), goal);
    }

    private void besidePerf(String title, String words, List<Object> more, double goal) {
        besidePerf(title, words, more, goal, List.of());
    }

    /** {@code wrapper} starts our command. */
    private void besidePerf(String title, String words, List<Object> more, double goal, List<String> wrapper) {
        List<String> perfs = List.of("perf", bench.newPerf());
        List<Race.Time> times = bench.race(List.of(
                Bench.command(perfs.get(0), words, more.toArray()),
                Bench.command(perfs.get(1), words, more.toArray()),
                Stream.concat(wrapper.stream(), bench.pugmark(words, more.toArray()).stream())
                        .toList()));
        int faster = times.get(0).median() <= times.get(1).median() ? 0 : 1;
        String version = bench.output(List.of(perfs.get(faster), "version"));
        table.ratio(
                title, times.get(2), version.replaceAll("(?s).*?(\\d+\\.\\d+).*", "perf $1"), times.get(faster), goal);
    }

    private void besideSamply() {
        String words = "export --format folded --no-inline";
        Path input = bench.inputs().resolve("dwarf.data");
        List<Race.Time> times = bench.race(List.of(
                Bench.command(bench.samply(), "import --save-only -o scratch.json.gz", input),
                bench.pugmark(words, "-i", input)));
        table.ratio(title(words, "dwarf.data"), times.get(1), "`samply import`", times.get(0), 1.2);
    }

    private void besideReport() {
        Path input = bench.inputs().resolve("fp.data");
        List<Race.Time> times = bench.race(List.of(
                bench.pugmark("report --stdio --no-children -i", input),
                bench.pugmark(
                        "sql -i",
                        input,
                        "select symbol, sum(period) p from samples group by 1 order by 2 desc limit 20")));
        table.ratio(
                "`fp.data`: `sql`, the top 20 symbols",
                times.get(1),
                "our `report --no-children`",
                times.get(0),
                Table.NO_GOAL);
    }

    private void besideEmptyProgram(String input) {
        List<String> empty = List.of(
                System.getProperty("java.home") + "/bin/java",
                "-cp",
                bench.root() + "/pugmark-bench/target/classes",
                Empty.class.getName());
        List<Race.Time> times = new Race(bench.scratch(), TINY_ROUNDS_FACTOR * bench.rounds(), Bench.HEAP_MB)
                .run(List.of(
                        empty, bench.pugmark("report --stdio -i", bench.inputs().resolve(input))));
        double ratio = times.get(1).median() / times.get(0).median();
        table.row(
                title("report --stdio", input),
                times.get(1).toString(),
                "an empty Java program, " + times.get(0),
                Table.number(ratio) + " times as long",
                Table.atMost(ratio, 3.5, ""));
    }

    static String title(String words, String input) {
        return "`" + input + "`: `" + words + "`";
    }
}
