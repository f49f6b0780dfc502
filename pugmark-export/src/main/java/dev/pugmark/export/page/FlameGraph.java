package dev.pugmark.export.page;

import dev.pugmark.analysis.profile.Breakdown;
import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.analysis.profile.Measure;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.export.stacks.Export;
import dev.pugmark.export.stacks.Request;
import dev.pugmark.pass.SampleFilter;
import dev.pugmark.recording.perfdata.Event;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The page with nothing but stacks: no times, addresses or code. It is small, and shows only names. */
public record FlameGraph(Selection selection, String title, SampleFilter filter) implements Export {
    public static FlameGraph of(Request request) {
        Selection selection = request.select(request.read(Breakdown.STACKS), Measure.SAMPLES);
        return new FlameGraph(
                selection, request.title(selection.profile()), request.options().filter());
    }

    @Override
    public void write(OutputStream out) {
        Banner banner = new Banner();
        banner.add(selection, "");
        Stacks stacks = new Stacks();
        stacks.addSums(selection, selection.profile().named(FunctionLabel::of), true, 0);
        Map<String, @Nullable Object> data = banner.toData("flamegraph", title, selection);
        Event event = selection.event();
        data.put("events", event == null ? List.of() : List.of(Stacks.describe(selection.profile(), event)));
        data.put("whyEmpty", Banner.whyEmpty(selection, filter));
        data.put("rows", stacks.sums());
        stacks.addTo(data);
        Page.write(data, stacks.columns, out);
    }
}
