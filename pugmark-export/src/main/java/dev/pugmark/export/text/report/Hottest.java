package dev.pugmark.export.text.report;

import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.report.FrameKey;
import dev.pugmark.analysis.report.ReportOptions;
import dev.pugmark.analysis.report.Row;
import dev.pugmark.analysis.report.SortKey;
import dev.pugmark.analysis.report.Table;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.Printable;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.pass.Timing;
import dev.pugmark.pass.Wait;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.records.AttrField;
import java.util.Comparator;
import java.util.List;

/** The short answer that {@code profile} prints: the functions with most samples of their own, and how good the data is. */
public final class Hottest {
    private static final int LONGEST_NAME = 110;

    /** Time without samples is shown from this part of the time on a CPU on. */
    private static final int LEAST_SHARE = 50;

    /** In user code, this many nanoseconds would have been sampled. */
    private static final long LEAST_SAMPLED = 20_000_000;

    private Hottest() {}

    /** The shares are of all time on a CPU, {@code running}, so the part that no sample stands for gets a row. */
    public static String of(Profile profile, long running, long unseen, int count) {
        ReportOptions options = new ReportOptions();
        options.keys = List.of(SortKey.DSO, SortKey.FUNCTION);
        NamedProfile<FrameKey> named = profile.named(frame -> FrameKey.of(frame, options));
        Event event = profile.summary().events().stream()
                .filter(recorded -> profile.summary().quality().samples(recorded) > 0 && !Timing.isMade(recorded))
                .findFirst()
                .orElse(null);
        if (event == null) {
            return "No samples of the CPU: the program ran for " + Numbers.duration(running)
                    + (running > LEAST_SAMPLED && !profile.summary().isByTimer()
                            ? ", in a kernel that may not be sampled.\n"
                            : ".\n");
        }
        Table table = new Table(named, options, event, true);
        long unsampled = unseen * LEAST_SHARE <= running
                ? 0
                : (long) ((double) table.period() * unseen / Math.max(1, running - unseen));
        long whole = table.period() + unsampled;
        List<Row> rows = table.rows().stream()
                .filter(row -> row.selfSamples > 0)
                .sorted(Comparator.comparingLong((Row row) -> row.selfPeriod).reversed())
                .limit(count)
                .toList();
        int width = rows.stream().mapToInt(row -> row.cells[0].length()).reduce("Binary".length(), Math::max);
        TextBuffer out = new TextBuffer()
                .put("    Self    Total  Binary")
                .repeat(' ', width - "Binary".length())
                .put("  Function\n");
        String cause =
                event.attr().is(AttrField.EXCLUDE_KERNEL) && !profile.summary().isByTimer()
                        ? "[kernel time, which was not sampled]"
                        : Wait.State.RUNNING.marker();
        for (Row row : rows) {
            if (unsampled > row.selfPeriod) {
                putRow(out, unsampled, unsampled, whole, " ".repeat(width + 2) + cause);
                unsampled = 0;
            }
            String name = row.cells[row.cells.length - 1];
            putRow(
                    out,
                    row.selfPeriod,
                    row.totalPeriod,
                    whole,
                    row.cells[0] + " ".repeat(width - row.cells[0].length() + 2) + shortened(name));
        }
        if (unsampled > 0 && rows.size() < count) {
            putRow(out, unsampled, unsampled, whole, " ".repeat(width + 2) + cause);
        }
        List<ScriptFunctions.Function> script = ScriptFunctions.of(profile, event);
        out.put(script.isEmpty() ? "" : "\n    Self    Total  Script function, with the native code that it calls\n");
        for (ScriptFunctions.Function function : script.subList(0, Math.min(count, script.size()))) {
            putRow(out, function.self, function.total, whole, shortened(Printable.of(function.name)));
        }
        return out.put('\n')
                .name(profile.summary().qualityLine(event))
                .put('\n')
                .toString();
    }

    private static String shortened(String name) {
        return name.length() > LONGEST_NAME ? name.substring(0, LONGEST_NAME) + "..." : name;
    }

    private static void putRow(TextBuffer out, long self, long total, long whole, String names) {
        out.put(Numbers.padded(Numbers.percent(self, whole), 8, ' '));
        out.put(Numbers.padded(Numbers.percent(total, whole), 9, ' '))
                .put("  ")
                .put(names)
                .put('\n');
    }
}
