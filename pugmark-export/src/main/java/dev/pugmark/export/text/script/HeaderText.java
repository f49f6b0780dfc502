package dev.pugmark.export.text.script;

import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.Printable;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Feature;
import dev.pugmark.recording.perfdata.Features;
import dev.pugmark.recording.perfdata.Header;
import dev.pugmark.recording.perfdata.PerfData;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The header as {@code perf report --header} prints it. */
public final class HeaderText {
    private HeaderText() {}

    public static String of(PerfData data) {
        Header header = data.wholeHeader();
        StringBuilder text = new StringBuilder("# ========\n");
        facts(header.features()).forEach((name, value) -> line(text, name + " : " + value));
        for (Event event : header.events().list()) {
            String ids =
                    Arrays.stream(event.ids()).mapToObj(Long::toUnsignedString).collect(Collectors.joining(", "));
            line(
                    text,
                    "event : name = " + event.name() + ", , id = { " + ids + " }, " + AttrText.of(event.attr(), " = "));
        }
        StringJoiner pmus = new StringJoiner(", ");
        header.features().pmus().forEach((type, name) -> pmus.add(name + " = " + type));
        if (pmus.length() > 0) {
            line(text, "pmu mappings: " + pmus);
        }
        line(
                text,
                "features : "
                        + header.features().numbers().stream()
                                .map(Feature::name)
                                .collect(Collectors.joining(" ")));
        return text.append("# ========\n#\n").toString();
    }

    /** What the header says of the machine and the run, under perf's names. */
    public static Map<String, String> facts(Features features) {
        Map<String, String> facts = new LinkedHashMap<>();
        BiConsumer<String, @Nullable Object> add = (name, value) -> {
            if (value != null) {
                facts.put(name, value.toString());
            }
        };
        add.accept("hostname", features.text(Feature.HOSTNAME));
        add.accept("os release", features.text(Feature.OSRELEASE));
        add.accept("perf version", features.text(Feature.VERSION));
        add.accept("arch", features.text(Feature.ARCH));
        add.accept(
                "nrcpus online", features.read(Feature.NRCPUS, in -> in.bytes().u32(4)));
        add.accept("nrcpus avail", features.read(Feature.NRCPUS, Cursor::u32));
        add.accept("cpudesc", features.text(Feature.CPUDESC));
        add.accept("cpuid", features.text(Feature.CPUID));
        add.accept("total memory", features.read(Feature.TOTAL_MEM, in -> in.i64() + " kB"));
        add.accept("cmdline", features.has(Feature.CMDLINE) ? String.join(" ", features.commandLine()) : null);
        add.accept("time of first sample", features.read(Feature.SAMPLE_TIME, in -> Numbers.seconds(in.i64(), false)));
        add.accept(
                "time of last sample",
                features.read(
                        Feature.SAMPLE_TIME, in -> Numbers.seconds(in.bytes().i64(8), false)));
        features.simpleperfFacts().forEach(facts::putIfAbsent);
        return facts;
    }

    private static void line(StringBuilder text, String content) {
        text.append("# ").append(Printable.of(content)).append('\n');
    }
}
