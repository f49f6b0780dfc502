package dev.pugmark.export.text.report;

import dev.pugmark.analysis.diff.Change;
import dev.pugmark.analysis.diff.Comparison;
import dev.pugmark.analysis.diff.Runs;
import dev.pugmark.analysis.diff.Side;
import dev.pugmark.base.text.Json;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.TextBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A comparison as a table, and as JSON. */
public final class ChangeText {
    private static final int WIDTH = 9;

    private ChangeText() {}

    /** The changes beyond noise come first, so that the limit of {@code rows} hides the others before them. */
    public static String table(Comparison comparison, int rows) {
        TextBuffer out = new TextBuffer();
        Change total = comparison.total();
        describe(out.put("# Before: "), comparison.before());
        describe(out.put("# After:  "), comparison.after());
        out.put("# Total:  " + Change.signed(total.change()) + " (noise " + Change.percent(total.noise()) + ")\n");
        describe(out, "# Elapsed: ", comparison.elapsed());
        describe(out, "# Waiting: ", comparison.waiting());
        out.put("# "
                        + (comparison.hasChildren()
                                ? "Each function with its callees"
                                : "Each function's own "
                                        + (comparison.before().first().isOfDurations() ? "time" : "events")))
                .put(comparison.isAbsolute() ? ", as a part of the total before" : ", as a share of its recording")
                .put(". * marks a change beyond "
                        + (comparison.isBySpread() ? "the spread of the runs" : "sampling noise"))
                .put(".\n# The smallest change that would show in any of them is "
                        + Change.percent(comparison.leastSure().noise()) + ".\n#\n");
        out.put("#  Before    After   Change    Noise    Function\n");
        List<Change> changes = new ArrayList<>(comparison.changes());
        changes.sort(Comparator.comparing(change -> !change.exceedsNoise()));
        for (Change change : changes.subList(0, Math.min(rows, changes.size()))) {
            out.put(cell(Change.percent(change.partBefore())))
                    .put(cell(Change.percent(change.partAfter())))
                    .put(cell(Change.signed(change.change())))
                    .put(cell(Change.percent(change.noise())))
                    .put(change.exceedsNoise() ? " *  " : "    ")
                    .put(change.function().name())
                    .put(change.before() == 0 ? "  (new)\n" : change.after() == 0 ? "  (gone)\n" : "\n");
        }
        long beyond = changes.stream().filter(Change::exceedsNoise).count();
        return out.put("#\n# " + beyond + " of " + Numbers.count(changes.size(), "function") + " changed beyond noise")
                .put(rows < changes.size() ? "; --top N shows more than " + rows + " rows\n" : "\n")
                .toString();
    }

    public static String json(Comparison comparison) {
        List<Object> functions = new ArrayList<>();
        for (Change change : comparison.changes()) {
            Map<String, @Nullable Object> function = Json.object(
                    "name",
                    change.function().name(),
                    "binary",
                    change.function().binary());
            function.putAll(json(change));
            functions.add(function);
        }
        Change elapsed = comparison.elapsed();
        Change waiting = comparison.waiting();
        return Json.of(Json.object(
                        "before",
                        json(comparison.before()),
                        "after",
                        json(comparison.after()),
                        "absolute",
                        comparison.isAbsolute(),
                        "children",
                        comparison.hasChildren(),
                        "smallest_change_percent",
                        100 * comparison.leastSure().noise(),
                        "elapsed",
                        elapsed == null ? null : json(elapsed),
                        "waiting",
                        waiting == null ? null : json(waiting),
                        "functions",
                        functions))
                + "\n";
    }

    private static Map<String, @Nullable Object> json(Change change) {
        return Json.object(
                "before", change.before(),
                "after", change.after(),
                "before_percent", 100 * change.partBefore(),
                "after_percent", 100 * change.partAfter(),
                "change_percent", 100 * change.change(),
                "noise_percent", 100 * change.noise(),
                "exceeds_noise", change.exceedsNoise());
    }

    private static Object json(Runs runs) {
        Side side = runs.first();
        Map<String, @Nullable Object> json = Json.object(
                "file", side.name(),
                "runs", runs.count(),
                "event", side.event().name(),
                "samples", runs.samples(),
                "period", runs.total());
        if (side.isOfDurations()) {
            json.put("unit", "nanoseconds");
        }
        return json;
    }

    private static void describe(TextBuffer out, Runs runs) {
        String event = runs.first().event().name();
        long total = runs.total();
        String size = runs.first().isOfDurations()
                ? total + " nanoseconds of " + event + " time (" + Numbers.duration(total) + ")"
                : Double.isInfinite(runs.first().effectiveSamples())
                        ? total + " " + event + ", counted exactly"
                        : Numbers.count(runs.samples(), "sample") + " of " + event + ", event count " + total;
        out.name(runs.name() + ": " + size + (runs.count() > 1 ? " a run" : "")).put('\n');
    }

    private static void describe(TextBuffer out, String title, @Nullable Change time) {
        if (time != null) {
            out.put(title + Numbers.duration(time.before()) + " to " + Numbers.duration(time.after()) + ", "
                    + Change.signed(time.change()) + " (noise " + Change.percent(time.noise()) + ")\n");
        }
    }

    private static String cell(String text) {
        return Numbers.padded(" " + text, WIDTH, ' ');
    }
}
