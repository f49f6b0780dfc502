package dev.pugmark.export.text.report;

import dev.pugmark.analysis.waits.TimeSpent;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.Printable;
import java.util.ArrayList;
import java.util.List;

/** What {@code profile} says of the elapsed time, and of the waits in it. */
public final class TimeText {
    private static final int LONGEST_TARGET = 20;
    private static final int MOST_GUESSES = 2;

    private TimeText() {}

    /** {@code user} and {@code system} are the kernel's own sums, in nanoseconds. */
    public static String heading(TimeSpent time, long user, long system) {
        return Numbers.duration(time.elapsed()) + " elapsed: " + Numbers.duration(user) + " user, "
                + Numbers.duration(system)
                + " system, " + Numbers.duration(time.noneRunning()) + " waiting with no thread on a CPU\n"
                + "The profile has stacks for " + share(time.running() - time.unsampled(), time.running())
                + " of the time on a CPU"
                + (time.waitingMatters() && time.blocked() * 100 > time.elapsed()
                        ? " and " + share(time.blockedWithStack(), time.blocked()) + " of the blocked time"
                        : "")
                + ".\n\n";
    }

    /** Empty unless waiting matters. */
    public static String waits(TimeSpent time, int count) {
        if (!time.waitingMatters()) {
            return "";
        }
        List<TimeSpent.Row> rows = time.rows().stream().limit(count).toList();
        List<List<String>> lines = new ArrayList<>();
        lines.add(List.of("Waited", "Waits", "On", "Thread"));
        for (TimeSpent.Row row : rows) {
            lines.add(List.of(
                    Numbers.duration(row.nanos()),
                    Long.toString(row.count()),
                    Screen.clipped(Printable.of(row.on()), LONGEST_TARGET),
                    Screen.clipped(Printable.of(row.thread()), LONGEST_TARGET)
                            + (row.threads() > 1 ? " +" + (row.threads() - 1) : "")));
        }
        StringBuilder text = new StringBuilder();
        for (int index = 0; index < lines.size(); index++) {
            List<String> line = lines.get(index);
            int start = text.length();
            text.append(Numbers.padded(line.get(0), 8, ' ')).append(Numbers.padded(" " + line.get(1), 7, ' '));
            for (int column : new int[] {2, 3}) {
                int width = lines.stream()
                        .mapToInt(other -> other.get(column).length())
                        .max()
                        .orElseThrow();
                text.append("  ")
                        .append(line.get(column))
                        .repeat(' ', width - line.get(column).length());
            }
            int room = Screen.WIDTH - (text.append("  ").length() - start);
            text.append(
                            index == 0
                                    ? "In, and called by"
                                    : Screen.startOf(rows.get(index - 1).callers(), room))
                    .append('\n');
        }
        if (time.idle() > 0) {
            text.append("Left out: " + Numbers.duration(time.idle()) + " in which "
                    + Numbers.count(time.idleThreads(), "thread")
                    + " only waited for work. report --off-cpu shows every wait.\n");
        }
        for (TimeSpent.Row row : time.guessedIdle().stream().limit(MOST_GUESSES).toList()) {
            String start = "  Taken for idle: " + Numbers.duration(row.nanos()) + " of "
                    + Numbers.count(row.threads(), "thread") + " in ";
            text.append(start + Screen.startOf(row.callers(), Screen.WIDTH - start.length()) + "\n");
        }
        return text.append('\n').toString();
    }

    private static String share(long part, long whole) {
        return (whole == 0 ? 0 : 100 * part / whole) + "%";
    }
}
