package dev.pugmark.analysis.report;

import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.TracepointData;
import dev.pugmark.recording.perfdata.Tracepoint;
import dev.pugmark.recording.tracepoint.TracepointFields;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The sort keys of tracepoints: the whole of their text, and each field. */
final class TracepointKeys {
    private static final String RAW = "/raw";

    private TracepointKeys() {}

    /** New ones each time, since the first keeps the formats that it has read. */
    static List<SortKey> common() {
        TracepointData data = new TracepointData();
        return List.of(
                new SortKey("trace", "Trace output", null, null, sample -> Objects.toString(data.textOf(sample), "")),
                new SortKey("error", "Error", null, null, sample -> valueOf(sample, TracepointData.ERROR, false)));
    }

    /** The key for {@code [[SYSTEM:]EVENT.]FIELD[/raw]}; null if no recorded tracepoint has that field. */
    static @Nullable SortKey ofField(String word, List<Tracepoint> recorded) {
        boolean isRaw = word.endsWith(RAW);
        String path = isRaw ? word.substring(0, word.length() - RAW.length()) : word;
        String field = path.substring(path.lastIndexOf('.') + 1);
        String event = path.substring(0, Math.max(0, path.lastIndexOf('.')));
        Predicate<Tracepoint> hasIt = tracepoint -> (tracepoint.system() + ":" + tracepoint.name()).contains(event)
                && !field.startsWith("common_")
                && tracepoint.field(field) != null;
        if (recorded.stream().noneMatch(hasIt)) {
            return null;
        }
        return new SortKey(word, field, null, null, sample -> {
            Tracepoint tracepoint = sample.header().tracepointOf(sample.event());
            return tracepoint != null && hasIt.test(tracepoint) ? valueOf(sample, field, isRaw) : "";
        });
    }

    static List<String> fieldNames(List<Tracepoint> recorded) {
        return recorded.stream()
                .flatMap(tracepoint -> tracepoint.fields().stream())
                .map(Tracepoint.Field::name)
                .filter(name -> !name.startsWith("common_"))
                .distinct()
                .toList();
    }

    /** Empty if the sample has no such field. */
    static String valueOf(ResolvedSample sample, String field, boolean isRaw) {
        Map<String, Object> values = Objects.requireNonNullElse(TracepointData.fieldsOf(sample), Map.of());
        Object symbol = isRaw ? null : values.get(field + TracepointFields.SYMBOL);
        return Objects.toString(symbol != null ? symbol : values.get(field), "");
    }
}
