package dev.pugmark.linux.stat;

import dev.pugmark.base.text.Printable;
import dev.pugmark.linux.event.EventSpec;
import java.util.StringJoiner;

/** perf's fields: [time], [place], [its CPUs], count, unit, event, [cgroup], [noise], time running, its share, metric, its unit. */
final class SeparatedLayout extends StatLayout {
    private final String separator;

    SeparatedLayout(String separator) {
        this.separator = separator.equals("\\t") ? "\t" : separator;
    }

    @Override
    void row(Row row, double seconds, boolean repeated, StringBuilder out) {
        StringJoiner fields = new StringJoiner(separator, "", "\n");
        if (!Double.isNaN(seconds)) {
            fields.add(format("%.9f", seconds));
        }
        Place place = row.place();
        if (place.kind() != Aggregation.ALL) {
            // A thread chooses its own name, and must not add a field by it.
            String name = Printable.of(place.name());
            fields.add(
                    place.kind() == Aggregation.THREAD && !separator.isEmpty() ? name.replace(separator, "_") : name);
        }
        if (place.kind().groupsCpus()) {
            fields.add(String.valueOf(row.cpus()));
        }
        fields.add(count(row, "", false))
                .add(row.spec().setting(EventSpec.UNIT))
                .add(Printable.of(row.name()));
        if (!row.spec().setting(EventSpec.CGROUP).isEmpty()) {
            fields.add(Printable.of(row.spec().setting(EventSpec.CGROUP)));
        }
        if (repeated) {
            fields.add(format("%.2f%%", row.noisePercent()));
        }
        fields.add(Long.toString(row.runningNanos())).add(format("%.2f", row.runningPercent()));
        Metric metric = row.metric();
        fields.add(metric == null ? "" : format("%." + metric.decimals() + "f", metric.value()));
        out.append(fields.add(metric == null ? "" : metric.unit()));
    }
}
