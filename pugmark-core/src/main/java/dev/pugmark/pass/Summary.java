package dev.pugmark.pass;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.machine.image.Image;
import dev.pugmark.recording.perfdata.BuildIdEntry;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.EventNames;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.stack.unwind.StackEnd;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/** What a finished pass found out about the recording itself, and says to the user about it. */
public record Summary(
        PerfData data, SampleTally quality, Losses losses, List<BuildIdEntry> buildIds, ShownEvents shown) {
    /** An unnamed caller hides less than an unnamed function does, so this many weigh as much as one. */
    private static final int CALLERS_TO_A_LEAF = 4;

    /** No sample has room for a stack copy that is much larger. */
    private static final int LARGEST_COPY = 56 << 10;

    /** The events as they are shown, in the order of the recording. */
    public List<Event> events() {
        return data.header().events().list().stream().map(shown::of).distinct().toList();
    }

    /** All that is missing from the result, or doubtful in it. */
    public List<Finding> findings() {
        List<Finding> lines = new ArrayList<>(shown.findings());
        addLosses(lines);
        data.header()
                .notes()
                .runtimes()
                .remarks()
                .forEach(text -> lines.add(FindingKind.RECORDER.about("a runtime", text)));
        if (quality.unconfirmed() > 0) {
            lines.add(FindingKind.NAMES_UNSURE
                    .about(
                            "Java frames",
                            share(quality.unconfirmed())
                                    + ": Java frames could not be confirmed, as the JVM changed or ended before it was read")
                    .inSamples(quality.unconfirmed(), quality.examined()));
        }
        // A helper script in a large build is not worth a line.
        if (quality.inBarePython() * 20 > quality.examined()) {
            lines.add(FindingKind.UNNAMED
                    .about("Python", share(quality.inBarePython()) + " show Python's interpreter but not its functions")
                    .remedy(". Those need Python 3.12 or later, started by pugmark profile or with -X perf")
                    .inSamples(quality.inBarePython(), quality.examined()));
        }
        addCuts(lines);
        addUnnamed(lines);
        addAbsentAddresses(lines);
        if (quality.withFailedDebugInfo() > 0) {
            lines.add(FindingKind.DAMAGED_FILE
                    .about(
                            "debug information",
                            share(quality.withFailedDebugInfo()) + " have frames whose debug information is damaged")
                    .inSamples(quality.withFailedDebugInfo(), quality.examined()));
        }
        // Last, since wording the others can add to these.
        lines.addAll(0, data.findings().list());
        return lines;
    }

    /** The quality of the data in one line. */
    public String qualityLine(Event event) {
        String stacks = judgedStacks() == quality.examined()
                ? Numbers.percent(quality.complete(), judgedStacks()) + " of the stacks complete, "
                : "";
        return Numbers.count(quality.samples(event), "sample") + " of " + event.name()
                + (isByTimer() ? ", by timer: " : ": ") + losses.lost()
                + " lost, " + stacks + Numbers.percent(quality.examined() - quality.unnamedLeaves(), quality.examined())
                + " in a named function";
    }

    /** Whether a timer stood in for perf events. Its samples include the time in system calls. */
    public boolean isByTimer() {
        return data.header().notes().waits().timerInterval() != 0;
    }

    public long samples() {
        return events().stream().mapToLong(quality::samples).sum();
    }

    /** The stacks for which it is known whether they are complete. */
    public long judgedStacks() {
        return quality.complete()
                + quality.cuts().values().stream().mapToLong(Long::longValue).sum();
    }

    private void addLosses(List<Finding> lines) {
        if (losses.lost() > 0) {
            long all = losses.lost() + samples();
            String some = Numbers.count(losses.lost(), "sample");
            String share = " (" + Numbers.percent(losses.lost(), all) + ")";
            lines.add(FindingKind.SAMPLES_LOST
                    .about("the samples", some + share + " did not reach the recording")
                    .inSamples(losses.lost(), all)
                    .remedy(". Sample less often (-F), or use larger rings (record -m)")
                    .headline(some + " lost" + share));
        }
        if (losses.throttles() > 0) {
            lines.add(FindingKind.THROTTLED
                    .about(
                            "the samples",
                            "the kernel paused sampling " + Numbers.count(losses.throttles(), "time")
                                    + " because it was too frequent")
                    .remedy(". Record with a lower -F")
                    .times(losses.throttles())
                    .headline("Sampling throttled " + Numbers.count(losses.throttles(), "time")));
        }
        if (losses.unknownEvent() > 0) {
            lines.add(FindingKind.RECORDS_SKIPPED
                    .about(
                            "the samples",
                            "skipped " + Numbers.count(losses.unknownEvent(), "sample")
                                    + " of events that the header does not list")
                    .inSamples(losses.unknownEvent(), losses.unknownEvent() + samples()));
        }
        StringJoiner unknown = new StringJoiner(", ");
        data.inFileOrder().counts().forEach((type, count) -> {
            if (!RecordType.isKnown(type)) {
                unknown.add(count + " of type " + Integer.toUnsignedString(type));
            }
        });
        if (unknown.length() > 0) {
            lines.add(FindingKind.RECORDS_SKIPPED.about("the records", "skipped records of unknown types: " + unknown));
        }
    }

    private void addAbsentAddresses(List<Finding> lines) {
        for (Event event : data.header().events().list()) {
            Long count = quality.withoutPhysicalAddress().get(event);
            if (count != null) {
                lines.add(FindingKind.FIELD_ABSENT
                        .about(
                                event.name(),
                                "the physical address is absent (0) in " + Numbers.count(count, "sample") + " of "
                                        + event.name() + ": " + whyAbsent(event))
                        .inSamples(count, samples()));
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

    private void addCuts(List<Finding> lines) {
        Map<StackEnd, Map<String, Long>> byReason = new EnumMap<>(StackEnd.class);
        quality.cuts()
                .forEach((cut, count) -> byReason.computeIfAbsent(cut.reason(), _ -> new HashMap<>())
                        .merge(cut.image().path(), count, Long::sum));
        if (!byReason.isEmpty() && judgedStacks() == quality.examined()) {
            lines.add(FindingKind.INFORMATION
                    .about(
                            "the stacks",
                            Numbers.percent(quality.complete(), judgedStacks()) + " of the stacks are complete ("
                                    + quality.complete() + " of " + judgedStacks() + ")")
                    .inSamples(quality.complete(), judgedStacks()));
        }
        byReason.forEach((reason, byImage) -> {
            StringJoiner where = new StringJoiner(", ");
            List<Map.Entry<String, Long>> ranked = ranked(byImage, Comparator.<String>naturalOrder());
            ranked.stream()
                    .limit(3)
                    .forEach(entry ->
                            where.add(entry.getKey() + (ranked.size() > 1 ? " (" + entry.getValue() + ")" : "")));
            long total = byImage.values().stream().mapToLong(Long::longValue).sum();
            lines.add(FindingKind.STACKS_CUT
                    .that(
                            reason.label(),
                            ": the stacks of " + share(total) + " end in " + where
                                    + (ranked.size() > 3 ? " and others" : ""))
                    .consequence(", so their outer callers are missing")
                    .remedy(". " + remedy(reason))
                    .inSamples(total, quality.examined()));
        });
    }

    private String remedy(StackEnd reason) {
        boolean copiedMost = data.header().events().list().stream()
                .anyMatch(event -> event.attr().get(AttrField.SAMPLE_STACK_USER) >= LARGEST_COPY);
        return switch (reason) {
            case STACK_COPY_TOO_SHORT ->
                copiedMost
                        ? "No sample can hold more; build with -fno-omit-frame-pointer"
                        : "Copy more, as in record --call-graph auto,65528 or dwarf,65528";
            case OTHER_STACK ->
                "The code runs on an alternate signal stack or a runtime's own, which no larger copy reaches; only frame pointers lead on from there";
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

    private void addUnnamed(List<Finding> lines) {
        Map<Finding, Long> byCause = new HashMap<>();
        Map<Finding, Long> leavesByCause = new HashMap<>();
        Set<Finding> ofFalseFrames = new HashSet<>();
        quality.unnamed().forEach((image, count) -> {
            Finding cause = image.names().whyUnnamed().saidOf(image.path(), "");
            byCause.merge(cause, count, Long::sum);
            if (image.kind() == Image.Kind.UNKNOWN) {
                ofFalseFrames.add(cause);
            }
            leavesByCause.merge(cause, quality.unnamedLeavesIn(image), Long::sum);
        });
        for (Map.Entry<Finding, Long> entry :
                ranked(byCause, Comparator.comparing(Finding::subject).thenComparing(Finding::line))) {
            String path = entry.getKey().subject();
            long all = entry.getValue();
            long leaves = leavesByCause.getOrDefault(entry.getKey(), 0L);
            String innermost = leaves == all
                    ? ""
                    : leaves == 0
                            ? ", all of them callers"
                            : ", innermost in " + Numbers.percent(leaves, quality.examined());
            // A caller in no mapping is probably false, and so is all that lies beyond it.
            long weight = ofFalseFrames.contains(entry.getKey())
                    ? all
                    : Math.max(leaves, Math.ceilDiv(all, CALLERS_TO_A_LEAF));
            lines.add(entry.getKey()
                    .saidOf(path, path + ": frames without a name in " + share(all) + innermost + ": ")
                    .inSamples(weight, quality.examined()));
        }
    }

    private static <K> List<Map.Entry<K, Long>> ranked(Map<K, Long> counts, Comparator<K> ofEquals) {
        return counts.entrySet().stream()
                .sorted(Map.Entry.<K, Long>comparingByValue().reversed().thenComparing(Map.Entry::getKey, ofEquals))
                .toList();
    }

    private String share(long count) {
        return Numbers.count(count, "sample") + " (" + Numbers.percent(count, quality.examined()) + ")";
    }
}
