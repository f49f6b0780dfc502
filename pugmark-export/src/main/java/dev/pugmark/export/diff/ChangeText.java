package dev.pugmark.export.diff;

import dev.pugmark.model.Json;
import dev.pugmark.model.Numbers;
import dev.pugmark.model.TextBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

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
        out.put("# Total:  " + signed(total.change()) + " (noise " + percent(total.noise()) + ")\n");
        out.put("# " + (comparison.hasChildren() ? "Each function with its callees" : "Each function's own events"))
                .put(comparison.isAbsolute() ? ", as a part of the total before" : ", as a share of its recording")
                .put(". * marks a change beyond sampling noise.\n#\n");
        out.put("#  Before    After   Change    Noise    Function\n");
        List<Change> changes = new ArrayList<>(comparison.changes());
        changes.sort(Comparator.comparing(change -> !change.exceedsNoise()));
        for (Change change : changes.subList(0, Math.min(rows, changes.size()))) {
            out.put(cell(percent(partBefore(comparison, change))))
                    .put(cell(percent(partAfter(comparison, change))))
                    .put(cell(signed(change.change())))
                    .put(cell(percent(change.noise())))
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

    /** As {@code +1.23%}. */
    public static String signed(double part) {
        String size = percent(Math.abs(part));
        return (size.equals("0.00%") ? "" : part < 0 ? "-" : "+") + size;
    }

    private static Object json(Side side) {
        return Json.object(
                "file", side.name(), "event", side.event().name(), "samples", side.samples(), "period", side.total());
    }

    private static void describe(TextBuffer out, Side side) {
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

    private static String percent(double part) {
        return Numbers.percent(Math.round(part * 1e9), 1_000_000_000);
    }

    private static String cell(String text) {
        return Numbers.padded(" " + text, WIDTH, ' ');
    }
}
