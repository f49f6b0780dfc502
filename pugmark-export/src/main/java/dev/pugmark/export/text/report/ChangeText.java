package dev.pugmark.export.text.report;

import dev.pugmark.analysis.diff.Change;
import dev.pugmark.analysis.diff.Comparison;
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
        out.put("# "
                        + (comparison.hasChildren()
                                ? "Each function with its callees"
                                : "Each function's own " + (comparison.before().isOfDurations() ? "time" : "events")))
                .put(comparison.isAbsolute() ? ", as a part of the total before" : ", as a share of its recording")
                .put(". * marks a change beyond sampling noise.\n#\n");
        out.put("#  Before    After   Change    Noise    Function\n");
        List<Change> changes = new ArrayList<>(comparison.changes());
        changes.sort(Comparator.comparing(change -> !change.exceedsNoise()));
        for (Change change : changes.subList(0, Math.min(rows, changes.size()))) {
            out.put(cell(Change.percent(partBefore(comparison, change))))
                    .put(cell(Change.percent(partAfter(comparison, change))))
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
            functions.add(Json.object(
                    "name", change.function().name(),
                    "binary", change.function().binary(),
                    "before", change.before(),
                    "after", change.after(),
                    "before_percent", 100 * partBefore(comparison, change),
                    "after_percent", 100 * partAfter(comparison, change),
                    "change_percent", 100 * change.change(),
                    "noise_percent", 100 * change.noise(),
                    "exceeds_noise", change.exceedsNoise()));
        }
        return Json.of(Json.object(
                        "before", json(comparison.before()),
                        "after", json(comparison.after()),
                        "absolute", comparison.isAbsolute(),
                        "children", comparison.hasChildren(),
                        "functions", functions))
                + "\n";
    }

    private static Object json(Side side) {
        Map<String, @Nullable Object> json = Json.object(
                "file", side.name(), "event", side.event().name(), "samples", side.samples(), "period", side.total());
        if (side.isOfDurations()) {
            json.put("unit", "nanoseconds");
        }
        return json;
    }

    private static void describe(TextBuffer out, Side side) {
        if (side.isOfDurations()) {
            out.name(side.name() + ": " + side.total() + " nanoseconds of "
                            + side.event().name() + " time (" + Numbers.duration(side.total()) + ")")
                    .put('\n');
            return;
        }
        out.name(side.name() + ": "
                        + (Double.isInfinite(side.effectiveSamples())
                                ? side.total() + " " + side.event().name() + ", counted exactly"
                                : Numbers.count(side.samples(), "sample") + " of "
                                        + side.event().name() + ", event count " + side.total()))
                .put('\n');
    }

    private static double partBefore(Comparison comparison, Change change) {
        return (double) change.before() / comparison.before().total();
    }

    private static double partAfter(Comparison comparison, Change change) {
        return (double) change.after() / (comparison.isAbsolute() ? comparison.before() : comparison.after()).total();
    }

    private static String cell(String text) {
        return Numbers.padded(" " + text, WIDTH, ' ');
    }
}
