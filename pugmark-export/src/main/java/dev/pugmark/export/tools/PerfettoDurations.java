package dev.pugmark.export.tools;

import static java.util.Objects.requireNonNull;

import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.profile.SampleLog;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.export.stacks.Request;
import dev.pugmark.export.stacks.RowGroups;
import dev.pugmark.export.stacks.Threads;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Perfetto's samples have no weights, so waiting and wall time are slices, each as long as the time that it stands for. */
final class PerfettoDurations {
    private PerfettoDurations() {}

    /** The profile must be broken down {@linkplain Request#byState by state}. */
    static void write(Selection selection, PerfettoWriter writer) {
        SampleLog log = selection.profile().log();
        NamedProfile<String> named =
                selection.profile().named(frame -> FunctionLabel.of(frame).name());
        Threads threads = new Threads();
        int[] lanes = threads.of(named.contexts());
        for (int i = 0; i < lanes.length; i++) {
            lanes[i] = 2 * lanes[i] + (Request.isWaiting(named.contexts().get(i)) ? 1 : 0);
        }
        int[][] rows = RowGroups.grouped(log, named, lanes, 2 * threads.list().size());
        @Nullable String[] stacks = new String[named.tree().size()];
        for (int lane = 0; lane < rows.length; lane++) {
            Threads.Entry thread = threads.list().get(lane / 2);
            long track = rows[lane].length == 0
                    ? 0
                    : writer.track(
                            writer.threadTrack(thread.pid(), thread.tid(), thread.name(), -1),
                            lane % 2 == 1 ? "Waiting time" : "Running time");
            long end = log.firstTime();
            for (int row : rows[lane]) {
                int entry = named.entryOf(log, row);
                int node = named.counts().node(entry);
                if (stacks[node] == null) {
                    StringJoiner stack = new StringJoiner(";");
                    for (int label : named.path(node)) {
                        stack.add(named.names().get(label));
                    }
                    stacks[node] = stack.toString();
                }
                // A sample stands for the time before it. Slices that overlapped would nest.
                long start =
                        Math.max(end, log.time(row) - (Request.lasts(named.contextOf(entry)) ? 0 : log.period(row)));
                end = start + log.period(row);
                writer.event(PerfettoWriter.Type.BEGIN, track)
                        .named(named.nameOf(node))
                        .withShared("stack", requireNonNull(stacks[node]))
                        .at(start);
                writer.event(PerfettoWriter.Type.END, track).at(end);
            }
        }
    }
}
