package dev.pugmark.pass;

import dev.pugmark.base.text.Numbers;
import dev.pugmark.recording.perfdata.BuildIdEntry;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.EventNames;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.stack.unwind.StackEnd;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** What a finished pass found out about the recording itself, and says to the user about it. */
public record Summary(
        PerfData data, SampleTally quality, Losses losses, List<BuildIdEntry> buildIds, ShownEvents shown) {
    /** The events as they are shown, in the order of the recording. */
    public List<Event> events() {
        return data.header().events().list().stream().map(shown::of).distinct().toList();
    }

    /** One line for each thing that is missing from the result, with its cause and remedy. Not yet made printable. */
    public List<String> remarks() {
        List<String> lines = new ArrayList<>(shown.remarks());
        addLosses(lines);
        lines.addAll(data.header().notes().runtimes().remarks());
        if (quality.unconfirmed() > 0) {
            lines.add(share(quality.unconfirmed())
                    + " have Java frames that could not be confirmed, as the JVM changed or ended before it was read");
        }
        addCuts(lines);
        addUnnamed(lines);
        addAbsentAddresses(lines);
        if (quality.withFailedDebugInfo() > 0) {
            lines.add(share(quality.withFailedDebugInfo()) + " have frames whose debug information is damaged");
        }
        // Last, since wording the others can add to these.
        lines.addAll(0, data.remarks().list());
        return lines;
    }

    /** The quality of the data in one line. */
    public String qualityLine(Event event) {
        String stacks = judgedStacks() == quality.examined()
                ? Numbers.percent(quality.complete(), judgedStacks()) + " of the stacks complete, "
                : "";
        return Numbers.count(quality.samples(event), "sample") + " of " + event.name() + ": " + losses.lost()
                + " lost, " + stacks + Numbers.percent(quality.examined() - quality.unnamedLeaves(), quality.examined())
                + " in a named function";
    }

    public long samples() {
        return events().stream().mapToLong(quality::samples).sum();
    }

    /** The stacks for which it is known whether they are complete. */
    public long judgedStacks() {
        return quality.complete()
                + quality.cuts().values().stream().mapToLong(Long::longValue).sum();
    }

    private void addLosses(List<String> lines) {
        if (losses.lost() > 0) {
            lines.add(Numbers.count(losses.lost(), "sample") + " ("
                    + Numbers.percent(losses.lost(), losses.lost() + samples())
                    + ") did not reach the recording. Record with a lower -F, or with larger buffers (-m)");
        }
        if (losses.throttles() > 0) {
            lines.add("the kernel paused sampling " + Numbers.count(losses.throttles(), "time")
                    + " because it was too frequent. Record with a lower -F");
        }
        if (losses.unknownEvent() > 0) {
            lines.add("skipped " + Numbers.count(losses.unknownEvent(), "sample")
                    + " of events that the header does not list");
        }
        StringJoiner unknown = new StringJoiner(", ");
        data.inFileOrder().counts().forEach((type, count) -> {
            if (!RecordType.isKnown(type)) {
                unknown.add(count + " of type " + Integer.toUnsignedString(type));
            }
        });
        if (unknown.length() > 0) {
            lines.add("skipped records of unknown types: " + unknown);
        }
    }

    private void addAbsentAddresses(List<String> lines) {
        for (Event event : data.header().events().list()) {
            Long count = quality.withoutPhysicalAddress().get(event);
            if (count != null) {
                lines.add("the physical address is absent (0) in " + Numbers.count(count, "sample") + " of "
                        + event.name() + ": " + whyAbsent(event));
            }
        }
    }

    private static String whyAbsent(Event event) {
        if (event.attr().type() == EventAttr.TYPE_SOFTWARE && event.attr().config() == EventNames.PAGE_FAULTS) {
            return "this event fires before the page is mapped. Record minor-faults, which fires after";
        }
        return !event.isDecoded()
                ? "no page was mapped there at that moment, or the event gives no data address"
                : "SPE gives it only with pa_enable=1, which needs root. Record with --phys-data";
    }

    private void addCuts(List<String> lines) {
        Map<StackEnd, Map<String, Long>> byReason = new EnumMap<>(StackEnd.class);
        quality.cuts()
                .forEach((cut, count) -> byReason.computeIfAbsent(cut.reason(), _ -> new HashMap<>())
                        .merge(cut.image().path(), count, Long::sum));
        if (!byReason.isEmpty() && judgedStacks() == quality.examined()) {
            lines.add(Numbers.percent(quality.complete(), judgedStacks()) + " of the stacks are complete ("
                    + quality.complete() + " of " + judgedStacks() + ")");
        }
        byReason.forEach((reason, byImage) -> {
            StringJoiner where = new StringJoiner(", ");
            List<Map.Entry<String, Long>> ranked = ranked(byImage);
            ranked.stream()
                    .limit(3)
                    .forEach(entry ->
                            where.add(entry.getKey() + (ranked.size() > 1 ? " (" + entry.getValue() + ")" : "")));
            long total = byImage.values().stream().mapToLong(Long::longValue).sum();
            lines.add(reason.label() + ": the stacks of " + share(total) + " end in " + where
                    + (ranked.size() > 3 ? " and others" : "") + ". " + remedy(reason));
        });
    }

    private static String remedy(StackEnd reason) {
        return switch (reason) {
            case STACK_COPY_TOO_SHORT ->
                "Copy more, as in record --call-graph auto,65528 or dwarf,65528; inside execve and page faults on the stack the kernel can copy nothing";
            case NO_UNWIND_INFO ->
                "Build with -fasynchronous-unwind-tables or -fno-omit-frame-pointer, or install the debug package";
            case BINARY_MISSING -> "Give the recorded build with --symfs DIR";
            case CORRUPT ->
                "The stack or the unwind table is wrong there; pugmark unwind-info FILE --at ADDRESS shows the rule";
            case REGISTERS_MISSING -> "Record with --call-graph dwarf, which takes all registers";
            case CHAIN_TOO_SHORT ->
                "Allow longer chains with sudo sysctl kernel.perf_event_max_stack=1024, or record with --call-graph dwarf,65528";
            case DEFERRED_MISSING ->
                "The thread was still in the kernel when the recording ended, or it exited there, or the record was lost; --call-graph fp without defer takes them at each sample";
            case TRACE_GAP -> "A gap or a change of stacks loses them; pugmark flow --format calls shows where";
            case REGISTERS_LATE ->
                "A precise event's registers are from after its address; record without the :p or :P modifier";
            case RUNTIME_UNREAD ->
                "The JVM could not be read for these samples: it had ended or had just freed their code, or see the remark on it";
            case CALLERS_PARKED ->
                "A virtual thread that resumes gets its outer frames back only as it returns to them";
            case ROOT -> throw new IllegalArgumentException("a complete stack needs no remedy");
        };
    }

    private void addUnnamed(List<String> lines) {
        Map<String, Long> byText = new HashMap<>();
        quality.unnamed()
                .forEach((image, count) ->
                        byText.merge(image.path() + "\0" + image.names().whyUnnamed(), count, Long::sum));
        for (Map.Entry<String, Long> entry : ranked(byText)) {
            int split = entry.getKey().indexOf('\0');
            lines.add(entry.getKey().substring(0, split) + ": frames without a name in " + share(entry.getValue())
                    + ": " + entry.getKey().substring(split + 1));
        }
    }

    private static List<Map.Entry<String, Long>> ranked(Map<String, Long> counts) {
        List<Map.Entry<String, Long>> entries = new ArrayList<>(counts.entrySet());
        entries.sort((a, b) -> a.getValue().equals(b.getValue())
                ? a.getKey().compareTo(b.getKey())
                : b.getValue().compareTo(a.getValue()));
        return entries;
    }

    private String share(long count) {
        return Numbers.count(count, "sample") + " (" + Numbers.percent(count, quality.examined()) + ")";
    }
}
