package dev.pugmark.export.text.report;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.text.Json;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.export.text.script.HeaderText;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.SampleFilter;
import dev.pugmark.pass.Summary;
import dev.pugmark.recording.perfdata.BuildIdEntry;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Header;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.trace.samples.Itrace;
import java.math.BigDecimal;
import java.nio.ByteOrder;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;

/** What a recording holds, without naming any frame: {@code info}. */
public final class Overview {
    private final Summary summary;
    private final Header header;

    private Overview(Summary summary) {
        this.summary = summary;
        header = summary.data().header();
    }

    public static Overview of(OpenRecording recording) {
        return new Overview(recording
                .pass(recording.options().with(Itrace.OFF).with(SampleFilter.NONE))
                .count());
    }

    public Summary summary() {
        return summary;
    }

    public String toJson() {
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("file", summary.data().input().name());
        json.put("form", summary.data().form());
        json.put("byte_order", byteOrder());
        Map<String, String> facts = new LinkedHashMap<>();
        HeaderText.facts(header.features()).forEach((name, value) -> facts.put(name.replace(' ', '_'), value));
        json.put("header", facts);
        json.put("events", header.events().list().stream().map(this::eventJson).toList());
        json.put("samples", summary.samples());
        json.put(
                "period",
                unsigned(header.events().list().stream()
                        .mapToLong(summary.quality()::period)
                        .sum()));
        json.put("lost", summary.losses().lost());
        json.put(
                "build_ids",
                summary.buildIds().stream()
                        .map(entry ->
                                new TreeMap<>(Map.of("build_id", entry.id().hex(), "path", entry.path())))
                        .toList());
        json.put("records", recordCounts());
        json.put("remarks", Finding.lines(summary.findings()));
        return Json.of(json) + "\n";
    }

    public String toText() {
        TextBuffer out = new TextBuffer();
        fact(
                out,
                "file",
                summary.data().input().name() + " (" + summary.data().form() + " form, " + byteOrder() + "-endian)");
        HeaderText.facts(header.features()).forEach((name, value) -> fact(out, name, value));
        out.put("\n     Samples                Period  Event\n");
        for (Event event : header.events().list()) {
            out.decimal(summary.quality().samples(event), 12)
                    .unsigned(summary.quality().period(event), 22, ' ')
                    .put("  ")
                    .name(event.name())
                    .put('\n');
        }
        out.decimal(summary.losses().lost(), 12).repeat(' ', 24).put("(lost)\n\n     Records  Type\n");
        recordCounts()
                .forEach((type, count) ->
                        out.decimal(count, 12).put("  ").put(type).put('\n'));
        return out.put(summary.buildIds().isEmpty() ? "" : "\nBuild ids\n") + buildIdList();
    }

    /** As {@code perf buildid-list} prints it. */
    public String buildIdList() {
        TextBuffer out = new TextBuffer();
        for (BuildIdEntry entry : summary.buildIds()) {
            out.put(entry.id().hex())
                    .repeat(' ', 40 - entry.id().hex().length())
                    .put(' ')
                    .name(entry.path())
                    .put('\n');
        }
        return out.toString();
    }

    private Map<String, Object> eventJson(Event event) {
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("name", event.name());
        json.put("samples", summary.quality().samples(event));
        json.put("period", unsigned(summary.quality().period(event)));
        return json;
    }

    private Map<String, Long> recordCounts() {
        Map<String, Long> counts = new LinkedHashMap<>();
        summary.data().inFileOrder().counts().forEach((type, count) -> counts.put(RecordType.name(type), count));
        return counts;
    }

    private String byteOrder() {
        return summary.data().order() == ByteOrder.BIG_ENDIAN ? "big" : "little";
    }

    private static Number unsigned(long value) {
        return new BigDecimal(Long.toUnsignedString(value));
    }

    private static void fact(TextBuffer out, String name, String value) {
        out.name(name).repeat(' ', 21 - name.length()).put(' ').name(value).put('\n');
    }
}
