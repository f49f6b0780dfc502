package dev.pugmark.linux.stat;

import dev.pugmark.base.text.Printable;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.process.Exit;
import org.jspecify.annotations.Nullable;

/** perf's table. */
final class TableLayout extends StatLayout {
    private static final int METRIC_WIDTH = 37;

    private final boolean groupDigits;

    TableLayout(boolean groupDigits) {
        this.groupDigits = groupDigits;
    }

    @Override
    void row(Row row, double seconds, boolean repeated, StringBuilder out) {
        if (!Double.isNaN(seconds)) {
            out.append(format("%16.9f ", seconds));
        }
        Place place = row.place();
        out.append(
                switch (place.kind()) {
                    case ALL -> "";
                    case CPU -> format("CPU%-7d ", place.number());
                    case CORE -> format("S%d-D%d-C%-8d %4d ", place.socket(), place.die(), place.number(), row.cpus());
                    case SOCKET -> format("S%-5d %4d ", place.number(), row.cpus());
                    case THREAD -> format("%16s-%-8d ", Printable.of(place.thread()), place.number());
                });
        out.append(format(
                "%18s %-4s %-32s",
                count(row, groupDigits ? "," : "", false),
                row.spec().setting(EventSpec.UNIT),
                Printable.of(row.name())));
        String cgroup = row.spec().setting(EventSpec.CGROUP);
        out.append(cgroup.isEmpty() ? "" : " " + Printable.of(cgroup));
        Metric metric = row.metric();
        String derived = metric == null
                ? ""
                : format(
                        " # %" + (metric.decimals() == 3 ? "8.3f" : "7.2f") + "%s %s",
                        metric.value(),
                        metric.percent() ? "%" : metric.decimals() == 3 ? "" : " ",
                        metric.unit());
        out.append(format("%-" + METRIC_WIDTH + "s", derived));
        if (repeated && row.noisePercent() != 0) {
            out.append(format("  ( +-%6.2f%% )", row.noisePercent()));
        }
        if (row.runningPercent() != 100) {
            out.append(format("  (%.2f%%)", row.runningPercent()));
        }
        out.append('\n');
    }

    @Override
    String intervalHeading(Aggregation kind) {
        String place = switch (kind) {
            case ALL -> "";
            case CPU -> " CPU       ";
            case CORE -> " core            cpus";
            case SOCKET -> " socket cpus";
            case THREAD -> "             comm-pid     ";
        };
        return "#           time" + place + "             counts unit events\n";
    }

    @Override
    String heading(String subject, int runs) {
        return "\n Performance counter stats for " + Printable.of(subject) + (runs > 1 ? " (" + runs + " runs)" : "")
                + ":\n\n";
    }

    @Override
    String footing(Spread elapsed, boolean repeated, @Nullable Exit exit) {
        if (repeated) {
            int decimals = elapsed.error() == 0 ? 9 : Math.clamp(Math.round(-Math.log10(elapsed.error())) + 2, 1, 9);
            return format(
                    "\n %17." + decimals + "f +- %." + decimals + "f seconds time elapsed  ( +-%6.2f%% )\n\n",
                    elapsed.mean(),
                    elapsed.error(),
                    elapsed.errorPercent());
        }
        String times = exit == null
                ? ""
                : format(
                        "\n %17.9f seconds user\n %17.9f seconds sys\n\n",
                        exit.userMicros() / 1e6, exit.systemMicros() / 1e6);
        return format("\n %17.9f seconds time elapsed\n", elapsed.mean()) + times + "\n";
    }
}
