package dev.pugmark.linux.stat;

import dev.pugmark.base.text.Json;
import dev.pugmark.linux.event.EventSpec;
import java.util.Locale;
import java.util.StringJoiner;

/** perf's JSON lines, with its spacing. */
final class JsonLayout extends StatLayout {
    @Override
    void row(Row row, double seconds, boolean repeated, StringBuilder out) {
        StringJoiner fields = new StringJoiner(", ", "{", "}\n");
        if (!Double.isNaN(seconds)) {
            fields.add(format("\"interval\" : %.9f", seconds));
        }
        Place place = row.place();
        if (place.kind() != Aggregation.ALL) {
            String name = place.kind() == Aggregation.CPU ? String.valueOf(place.number()) : place.name();
            fields.add(text(place.kind().name().toLowerCase(Locale.ROOT), name));
        }
        if (place.kind().groupsCpus()) {
            fields.add("\"aggregate-number\" : " + row.cpus());
        }
        // A number, or perf's "<not counted>", which scripts look for as it stands.
        fields.add("\"counter-value\" : \"" + count(row, "", true) + "\"");
        fields.add(text("unit", row.spec().setting(EventSpec.UNIT))).add(text("event", row.name()));
        if (!row.spec().setting(EventSpec.CGROUP).isEmpty()) {
            fields.add(text("cgroup", row.spec().setting(EventSpec.CGROUP)));
        }
        if (repeated) {
            fields.add(format("\"variance\" : %.2f", row.noisePercent()));
        }
        fields.add(format("\"event-runtime\" : %d, \"pcnt-running\" : %.2f", row.runningNanos(), row.runningPercent()));
        Metric metric = row.metric();
        fields.add(format("\"metric-value\" : %f", metric == null ? 0 : metric.value()));
        out.append(fields.add(text("metric-unit", metric == null ? "" : metric.unit())));
    }

    private static String text(String key, String value) {
        return "\"" + key + "\" : " + Json.of(value);
    }
}
