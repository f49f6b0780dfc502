package dev.pugmark.export.text.report;

import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.report.FrameKey;
import dev.pugmark.analysis.report.HotPaths;
import dev.pugmark.analysis.report.ReportOptions;
import dev.pugmark.analysis.report.Row;
import dev.pugmark.analysis.report.SortKey;
import dev.pugmark.analysis.report.Table;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.Printable;
import dev.pugmark.base.text.ShortName;
import dev.pugmark.pass.Timing;
import dev.pugmark.pass.Wait;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.records.AttrField;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Where a program ran, as {@code profile} prints it: its hottest call paths, and the functions with most samples. */
public final class Hottest {
    private static final int MOST_PATHS = 5;
    private static final int LONGEST_BINARY = 20;

    /** Time without samples is shown from this part of the time on a CPU on. */
    private static final int LEAST_SHARE = 50;

    private static final int MOST_SCRIPT_FUNCTIONS = 5;
    /** In user code, this many nanoseconds would have been sampled. */
    static final long LEAST_SAMPLED = 20_000_000;

    private final Profile profile;
    private final Event event;
    private final Table table;
    private final HotPaths hotPaths;
    private final long unsampled;
    private final long whole;

    private Hottest(Profile profile, Event event, long running, long unseen) {
        this.profile = profile;
        this.event = event;
        ReportOptions options = new ReportOptions();
        options.keys = List.of(SortKey.DSO, SortKey.FUNCTION);
        table = new Table(profile.named(frame -> FrameKey.of(frame, options)), options, event, true);
        hotPaths = new HotPaths(profile, event);
        unsampled = unseen * LEAST_SHARE <= running
                ? 0
                : (long) ((double) table.period() * unseen / Math.max(1, running - unseen));
        whole = table.period() + unsampled;
    }

    /**
     * The shares are of all time on a CPU, {@code running}, so the part that no sample stands for gets a row.
     *
     * @param rows gives how many functions to list, from the number of the other lines
     */
    public static String of(Profile profile, long running, long unseen, IntUnaryOperator rows) {
        Event event = eventOf(profile);
        if (event == null) {
            return "No samples of the CPU: the program ran for " + Numbers.duration(running)
                    + (running > LEAST_SAMPLED && !profile.summary().isByTimer()
                            ? ", in a kernel that may not be sampled.\n"
                            : ".\n");
        }
        Hottest hottest = new Hottest(profile, event, running, unseen);
        String rest = "\n" + hottest.scriptFunctions() + hottest.paths()
                + Printable.of(profile.summary().qualityLine(event)) + "\n";
        return hottest.functions(rows.applyAsInt((int) rest.lines().count() + 1)) + rest;
    }

    /** The event that stands for the CPU's time; null if there is no sample of it. */
    static @Nullable Event eventOf(Profile profile) {
        return profile.summary().events().stream()
                .filter(recorded -> profile.summary().quality().samples(recorded) > 0 && !Timing.isMade(recorded))
                .findFirst()
                .orElse(null);
    }

    private String functions(int count) {
        List<Row> rows = table.rows().stream()
                .filter(row -> row.selfSamples > 0)
                .sorted(Comparator.comparingLong((Row row) -> row.selfPeriod).reversed())
                .limit(count)
                .toList();
        int width = rows.stream().mapToInt(row -> binaryOf(row).length()).reduce("Binary".length(), Math::max);
        int room = Screen.WIDTH - line(0, 0, " ".repeat(width + 2)).length();
        Map<String, String> callers = hotPaths.namedCallers();
        List<String> lines = new ArrayList<>();
        for (Row row : rows) {
            String name = row.cells[row.cells.length - 1];
            String caller = callers.get(name);
            lines.add(line(
                    row.selfPeriod,
                    row.totalPeriod,
                    binaryOf(row)
                            + " ".repeat(width - binaryOf(row).length() + 2)
                            + (caller == null || room - name.length() < 16
                                    ? ShortName.of(name, room)
                                    : name + " under " + ShortName.of(caller, room - name.length() - 7))));
        }
        if (unsampled > 0) {
            String cause = event.attr().is(AttrField.EXCLUDE_KERNEL)
                            && !profile.summary().isByTimer()
                    ? "[kernel time, which was not sampled]"
                    : Wait.State.RUNNING.marker();
            int place = (int)
                    rows.stream().filter(row -> row.selfPeriod >= unsampled).count();
            lines.add(place, line(unsampled, unsampled, " ".repeat(width + 2) + cause));
        }
        return "    Self    Total  Binary" + " ".repeat(width - "Binary".length()) + "  Function\n"
                + lines.stream().limit(count).map(line -> line + "\n").collect(Collectors.joining());
    }

    private String scriptFunctions() {
        int room = Screen.WIDTH - line(0, 0, "").length();
        String rows = ScriptFunctions.of(profile, event).stream()
                .limit(MOST_SCRIPT_FUNCTIONS)
                .map(function ->
                        line(function.self, function.total, Screen.clipped(Printable.of(function.name), room)) + "\n")
                .collect(Collectors.joining());
        return rows.isEmpty()
                ? ""
                : "    Self    Total  Script function, with the native code that it calls\n" + rows + "\n";
    }

    private String paths() {
        StringBuilder text = new StringBuilder();
        for (HotPaths.Path path : hotPaths.paths().stream().limit(MOST_PATHS).toList()) {
            String share = Numbers.padded(Numbers.percent(path.period(), whole), 8, ' ') + "  ";
            String rest = path.isRest() ? " (the rest)" : "";
            text.append(share)
                    .append(Screen.endOf(path.names(), Screen.WIDTH - share.length() - rest.length()))
                    .append(rest)
                    .append('\n');
        }
        return text.isEmpty() ? "" : "   Share  Hottest call paths, with all that they call\n" + text + "\n";
    }

    private static String binaryOf(Row row) {
        return Screen.clipped(row.cells[0], LONGEST_BINARY);
    }

    private String line(long self, long total, String names) {
        return Numbers.padded(Numbers.percent(self, whole), 8, ' ')
                + Numbers.padded(Numbers.percent(total, whole), 9, ' ') + "  " + names;
    }
}
