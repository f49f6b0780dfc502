package dev.pugmark.export.text.report;

import dev.pugmark.analysis.profile.Context;
import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.report.FrameKey;
import dev.pugmark.analysis.report.ReportOptions;
import dev.pugmark.analysis.report.Row;
import dev.pugmark.analysis.report.SortKey;
import dev.pugmark.analysis.report.Table;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.recording.perfdata.Event;
import java.util.Comparator;
import java.util.List;

/** The short answer that {@code profile} prints: the functions with most samples of their own, and how good the data is. */
public final class Hottest {
    private static final int LONGEST_NAME = 110;

    private Hottest() {}

    public static String of(Profile profile, int count) {
        ReportOptions options = new ReportOptions();
        options.keys = List.of(SortKey.DSO, SortKey.FUNCTION);
        NamedProfile<FrameKey> named = profile.named(frame -> FrameKey.of(frame, options));
        if (named.contexts().isEmpty()) {
            return "No samples: the program ran for too short a time, or only waited. Give it more work, or raise -F.\n";
        }
        Event event = named.contexts().stream()
                .map(Context::event)
                .min(Comparator.comparingInt(Event::index))
                .orElseThrow();
        Table table = new Table(named, options, event, true);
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
        for (Row row : rows) {
            String name = row.cells[row.cells.length - 1];
            out.put(Numbers.padded(Numbers.percent(row.selfPeriod, table.period()), 8, ' '));
            out.put(Numbers.padded(Numbers.percent(row.totalPeriod, table.period()), 9, ' '))
                    .put("  ");
            out.put(row.cells[0]).repeat(' ', width - row.cells[0].length() + 2);
            out.put(name.length() > LONGEST_NAME ? name.substring(0, LONGEST_NAME) + "..." : name)
                    .put('\n');
        }
        return out.put('\n')
                .name(profile.summary().qualityLine(event))
                .put('\n')
                .toString();
    }
}
