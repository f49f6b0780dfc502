package dev.pugmark.bench;

import java.util.List;
import java.util.Map;

/** The page of fp.data in headless Chromium. */
final class ViewerSuite {
    private ViewerSuite() {}

    static void run(Bench bench) {
        bench.output(bench.pugmark(
                "export --format html -o page.html -i", bench.inputs().resolve("fp.data")));
        String measured = bench.output(List.of("node", bench.root() + "/pugmark-export/web/measure.js", "page.html"));
        Table table = new Table("The page of `fp.data`", "Median", "Longest", "Goal");
        double megabytes = LiveSuite.find(measured, "size: ([\\d.]+)");
        table.row("size", Table.number(megabytes) + " MB", "", Table.atMost(megabytes, 10, " MB"));
        Map<String, Integer> goals = Map.of("open and draw", 2000, "zoom in", 100, "zoom out", 100);
        measured.lines().filter(line -> line.contains(": median")).forEach(line -> {
            String action = line.substring(0, line.indexOf(':'));
            double median = LiveSuite.find(line, "median (\\d+)");
            Integer goal = goals.get(action);
            table.row(
                    action,
                    Table.number(median) + " ms",
                    Table.number(LiveSuite.find(line, "longest (\\d+)")) + " ms",
                    goal == null ? "" : Table.atMost(median, goal, " ms"));
        });
    }
}
