package dev.pugmark.export.page;

import dev.pugmark.analysis.diff.Comparison;
import dev.pugmark.analysis.diff.Side;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.base.text.Json;
import dev.pugmark.base.text.Printable;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The differential flame graph: both profiles in one page, as its two events. */
public final class DiffPage {
    private DiffPage() {}

    public static void write(Comparison comparison, OutputStream out) {
        Banner banner = new Banner();
        Stacks stacks = new Stacks();
        List<Object> events = new ArrayList<>();
        for (Side side : List.of(comparison.before(), comparison.after())) {
            Selection selection = side.selection();
            banner.add(selection, events.isEmpty() ? "Before: " : "After: ");
            stacks.addSums(selection, selection.profile().named(comparison::shownAs), false, events.size());
            events.add(Stacks.describe(selection.profile(), side.event()));
        }
        comparison.findings().forEach(banner::add);
        String title = Printable.of(
                comparison.before().name() + " → " + comparison.after().name());
        Map<String, @Nullable Object> data =
                banner.toData("diff", title, comparison.after().selection());
        data.put("events", events);
        data.put(
                "diff",
                Json.object(
                        "isAbsolute", comparison.isAbsolute(),
                        "sigmas", comparison.sigmas(),
                        "sizes",
                                List.of(
                                        comparison.before().effectiveSamples(),
                                        comparison.after().effectiveSamples())));
        data.put("rows", stacks.sums());
        stacks.addTo(data);
        Page.write(data, stacks.columns, out);
    }
}
