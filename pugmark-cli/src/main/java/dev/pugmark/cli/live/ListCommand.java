package dev.pugmark.cli.live;

import dev.pugmark.base.text.Printable;
import dev.pugmark.cli.Action;
import dev.pugmark.cli.Console;
import dev.pugmark.linux.doctor.Availability;
import dev.pugmark.linux.event.EventCatalog;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.event.EventParser;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.event.Names;
import dev.pugmark.linux.event.Sysfs;
import dev.pugmark.recording.records.AttrField;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code pugmark list}. */
@Command(description = "Lists the events that this machine has, or explains one.")
public final class ListCommand implements Action {
    private static final Map<EventCatalog.Kind, String> LABELS = Map.of(
            EventCatalog.Kind.HARDWARE,
            "Hardware event",
            EventCatalog.Kind.SOFTWARE,
            "Software event",
            EventCatalog.Kind.CACHE,
            "Hardware cache event",
            EventCatalog.Kind.TOOL,
            "Tool event",
            EventCatalog.Kind.PMU,
            "Kernel PMU event",
            EventCatalog.Kind.VENDOR,
            "Vendor event",
            EventCatalog.Kind.TRACEPOINT,
            "Tracepoint event");
    private static final Map<String, String> SHORT_KINDS =
            Map.of("hw", "hardware", "sw", "software", "hwcache", "cache");
    private static final Set<AttrField> IN_HEX =
            Set.of(AttrField.CONFIG, AttrField.CONFIG1, AttrField.CONFIG2, AttrField.CONFIG3, AttrField.CONFIG4);

    @Option(names = "--explain", paramLabel = "EVENTS", description = "Print the attr that these events stand for.")
    @Nullable
    String explain;

    @Option(names = "--sysfs", paramLabel = "DIR", description = "Read another machine's copy of /sys.")
    @Nullable
    Path sysfs;

    @Option(names = "--event-tables", paramLabel = "DIR", description = "A folder of the vendor's JSON event tables.")
    @Nullable
    Path tables;

    @Parameters(
            paramLabel = "FILTER",
            description = "hw, sw, cache, tool, pmu, vendor or tracepoint; or part of a name, with * and ?.")
    List<String> filters = new ArrayList<>();

    @Override
    public int run(Console console) {
        EventCatalog catalog = new EventCatalog(sysfs == null ? Sysfs.live() : new Sysfs(sysfs), tables);
        console.print(explain == null ? list(catalog, console) : explain(new EventParser(catalog).parse(explain)));
        return 0;
    }

    private String list(EventCatalog catalog, Console console) {
        List<Pattern> patterns = filters.stream()
                .map(filter -> Pattern.compile(Names.globToRegex(filter), Pattern.CASE_INSENSITIVE))
                .toList();
        StringBuilder text = new StringBuilder();
        for (EventCatalog.Entry entry : catalog.entries()) {
            if (isWanted(entry, patterns) && Availability.has(catalog, entry)) {
                text.append("  %-50s [%s]".formatted(Printable.of(entry.name()), LABELS.get(entry.kind())));
                text.append(entry.description().isEmpty() ? "" : "  " + Printable.of(entry.description()))
                        .append('\n');
            }
        }
        if (filters.isEmpty()) {
            text.append("  %-50s [%s]\n".formatted("mem:ADDRESS[/LENGTH][:r|w|x]", "Hardware breakpoint"));
        } else if (text.isEmpty()) {
            console.remark(
                    "no event here matches " + String.join(" or ", filters) + "; pugmark doctor says what is missing");
        }
        String noTracepoints = catalog.sysfs().tracefs().whyUnusable();
        if (noTracepoints != null && sysfs == null && (filters.isEmpty() || filters.contains("tracepoint"))) {
            console.remark("no tracepoints are listed: " + noTracepoints);
        }
        return text.toString();
    }

    private boolean isWanted(EventCatalog.Entry entry, List<Pattern> patterns) {
        for (int i = 0; i < filters.size(); i++) {
            String kind = SHORT_KINDS.getOrDefault(filters.get(i), filters.get(i));
            boolean isKind =
                    LABELS.keySet().stream().anyMatch(known -> known.name().equalsIgnoreCase(kind));
            if (isKind
                    ? entry.kind().name().equalsIgnoreCase(kind)
                    : patterns.get(i).matcher(entry.name()).find()) {
                return true;
            }
        }
        return filters.isEmpty();
    }

    private static String explain(List<EventGroup> groups) {
        StringBuilder text = new StringBuilder();
        for (EventGroup group : groups) {
            for (EventSpec event : group.members()) {
                text.append(Printable.of(event.name())).append('\n');
                for (AttrField field : AttrField.values()) {
                    long value = event.attr().get(field);
                    if (value != 0 || field == AttrField.TYPE || field == AttrField.CONFIG) {
                        line(
                                text,
                                field.name().toLowerCase(Locale.ROOT),
                                IN_HEX.contains(field) ? "0x" + Long.toHexString(value) : Long.toUnsignedString(value));
                    }
                }
                line(text, "pmu", event.pmu());
                line(text, "cpus", event.cpus().stream().map(String::valueOf).collect(Collectors.joining(",")));
                line(text, "unit", event.setting(EventSpec.UNIT));
                line(text, "scale", event.setting(EventSpec.SCALE));
                line(text, "precision", event.has(EventSpec.Trait.HIGHEST_PRECISION) ? "the highest that opens" : "");
                line(
                        text,
                        "group_leader",
                        group.members().size() > 1 ? group.leader().name() : "");
            }
        }
        return text.toString();
    }

    private static void line(StringBuilder text, String key, String value) {
        if (!value.isEmpty()) {
            text.append("  %-32s %s\n".formatted(key, Printable.of(value)));
        }
    }
}
