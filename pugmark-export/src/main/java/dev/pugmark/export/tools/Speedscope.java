package dev.pugmark.export.tools;

import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.analysis.profile.Measure;
import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.profile.SampleLog;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.text.Json;
import dev.pugmark.base.text.Version;
import dev.pugmark.export.stacks.Export;
import dev.pugmark.export.stacks.Request;
import dev.pugmark.export.stacks.RowGroups;
import dev.pugmark.export.stacks.Threads;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;

/** speedscope's own file format: one sampled profile for each thread, in time order. */
public record Speedscope(Selection selection, String title) implements Export {
    public static Speedscope of(Request request) {
        Selection selection = request.select(request.read(Request.SAMPLES), Measure.SAMPLES);
        return new Speedscope(selection, request.title(selection.profile()));
    }

    @Override
    public List<Finding> findings() {
        return selection.findingsWithTimes();
    }

    @Override
    public void write(OutputStream out) {
        NamedProfile<FunctionLabel> named = selection.profile().named(FunctionLabel::of);
        Threads threads = new Threads();
        int[][] rows = RowGroups.byThread(selection, named, threads);
        List<Object> profiles = new ArrayList<>();
        int busiest = 0;
        int most = 0;
        for (int thread = 0; thread < rows.length; thread++) {
            if (rows[thread].length > most) {
                most = rows[thread].length;
                busiest = profiles.size();
            }
            if (rows[thread].length > 0) {
                Threads.Entry entry = threads.list().get(thread);
                profiles.add(profileOf(entry.name() + " (" + entry.tid() + ")", rows[thread], named));
            }
        }
        if (profiles.isEmpty()) {
            // speedscope refuses a file without a profile.
            profiles.add(profileOf("no samples", new int[0], named));
        }
        Object frames = Json.array(named.names().size(), index -> {
            FunctionLabel routine = named.names().get(index);
            return Json.object("name", routine.name(), "file", routine.binary());
        });
        Json.write(
                Json.object(
                        "$schema",
                        "https://www.speedscope.app/file-format-schema.json",
                        "exporter",
                        "pugmark@" + Version.NUMBER,
                        "name",
                        title,
                        "activeProfileIndex",
                        busiest,
                        "shared",
                        Json.object("frames", frames),
                        "profiles",
                        profiles),
                out);
    }

    private Object profileOf(String name, int[] rows, NamedProfile<FunctionLabel> named) {
        SampleLog log = selection.profile().log();
        IntArrayList nodes = new IntArrayList();
        LongArrayList weights = new LongArrayList();
        long total = 0;
        for (int row : rows) {
            int node = named.counts().node(named.entryOf(log, row));
            long weight = selection.weightOf(row);
            total += weight;
            if (!nodes.isEmpty() && nodes.topInt() == node) {
                weights.add(weights.popLong() + weight);
            } else {
                nodes.add(node);
                weights.add(weight);
            }
        }
        return Json.object(
                "type",
                "sampled",
                "name",
                name,
                "unit",
                selection.weight() == Measure.PERIOD && selection.isTime() ? "nanoseconds" : "none",
                "startValue",
                0,
                "endValue",
                total,
                "samples",
                Json.array(nodes.size(), index -> named.path(nodes.getInt(index))),
                "weights",
                weights);
    }
}
