package dev.pugmark.export.text.sched;

import dev.pugmark.analysis.sched.Latencies;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.Printable;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Locale;

/** The table of {@code sched latency}. */
public final class LatencyTable {
    private static final String RULE = " " + "-".repeat(139) + "\n";

    private LatencyTable() {}

    public static String of(List<Latencies.Row> rows) {
        StringBuilder text = new StringBuilder("\n" + RULE
                + "  Task                  |   Runtime ms  |  Count   | Avg delay ms    | Max delay ms    |"
                + " Max delay start           | Max delay end          |\n" + RULE);
        for (Latencies.Row row : rows) {
            String name = Printable.of(row.thread.comm()) + ":"
                    + (row.threads > 1 ? "(" + row.threads + ")" : Integer.toString(row.thread.tid()));
            text.append(String.format(
                    Locale.ROOT,
                    "  %-21s |%11s ms |%9d | avg:%8s ms | max:%8s ms | max start: %12s s | max end: %12s s\n",
                    name,
                    millis(row.runtime()),
                    row.count,
                    millis(row.average()),
                    millis(row.longest),
                    Numbers.seconds(row.longestEnd - row.longest, false),
                    Numbers.seconds(row.longestEnd, false)));
        }
        return text + " " + "-".repeat(113) + "\n"
                + String.format(
                        Locale.ROOT,
                        "  TOTAL:                |%11s ms |%9d |\n",
                        millis(rows.stream().mapToLong(Latencies.Row::runtime).sum()),
                        rows.stream().mapToLong(row -> row.count).sum())
                + " " + "-".repeat(51) + "\n\n";
    }

    /** Rounded as C does it, from the nearest double. */
    private static String millis(long nanos) {
        return new BigDecimal(nanos / 1e6).setScale(3, RoundingMode.HALF_EVEN).toPlainString();
    }
}
