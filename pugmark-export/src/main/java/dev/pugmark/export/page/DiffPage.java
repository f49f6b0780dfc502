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

/** The differential flame graph: the first run of each side in one page, as its two events. */
public final class DiffPage {
    private DiffPage() {}

    public static void write(Comparison comparison, OutputStream out) {
        Side before = comparison.before().first();
        Side after = comparison.after().first();
        Banner banner = new Banner();
        Stacks stacks = new Stacks();
        List<Object> events = new ArrayList<>();
        for (Side side : List.of(before, after)) {
            Selection selection = side.selection();
            banner.add(selection, events.isEmpty() ? "Before: " : "After: ");
            stacks.addSums(selection, selection.profile().named(comparison::shownAs), false, events.size());
            events.add(Stacks.describe(selection.profile(), side.event()));
        }
        comparison.findings().forEach(banner::add);
        String title = Printable.of(before.name() + " → " + after.name());
        Map<String, @Nullable Object> data = banner.toData("diff", title, after.selection());
        data.put("events", events);
        data.put(
                "diff",
                Json.object(
                        "isAbsolute", comparison.isAbsolute(),
                        "sigmas", comparison.sigmas(),
                        "sizes", List.of(before.effectiveSamples(), after.effectiveSamples())));
        data.put("rows", stacks.sums());
        stacks.addTo(data);
        Page.write(data, stacks.columns, out);
    }
}
