package dev.pugmark.export.text.script;

import dev.pugmark.PugmarkException;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Header;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleType;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The {@code -F} arguments, and the fields that they give for an event. */
public final class FieldChoice {
    private static final Set<Field> START = EnumSet.of(Field.COMM, Field.TID, Field.CPU, Field.TIME, Field.EVENT);
    private static final Set<Field> CODE = EnumSet.of(Field.IP, Field.SYM, Field.SYMOFF, Field.DSO);
    private static final Set<Field> MEMORY = EnumSet.of(
            Field.ADDR,
            Field.DATA_SRC,
            Field.WEIGHT,
            Field.INS_LAT,
            Field.RETIRE_LAT,
            Field.PHYS_ADDR,
            Field.DATA_PAGE_SIZE,
            Field.CODE_PAGE_SIZE);
    private static final Map<String, Integer> TYPES = Map.of(
            "hw",
            EventAttr.TYPE_HARDWARE,
            "sw",
            EventAttr.TYPE_SOFTWARE,
            "trace",
            EventAttr.TYPE_TRACEPOINT,
            "raw",
            EventAttr.TYPE_RAW,
            "break",
            EventAttr.TYPE_BREAKPOINT);

    /** One argument. A null type means all events. */
    private record Change(@Nullable Integer type, boolean replaces, Set<Field> added, Set<Field> removed) {}

    private final List<Change> changes = new ArrayList<>();

    /** Each is {@code [type:]field,field} or {@code [type:]+field,-field}. */
    public FieldChoice(List<String> arguments) {
        arguments.forEach(argument -> changes.add(parse(argument)));
    }

    /** The fields to print. Those that the samples lack are left out. */
    Set<Field> of(Event event, Header header) {
        Set<Field> fields = defaults(event, header);
        for (Change change : changes) {
            if (change.type() == null || change.type() == kindOf(event, header)) {
                if (change.replaces()) {
                    fields.clear();
                }
                fields.addAll(change.added());
                fields.removeAll(change.removed());
            }
        }
        fields.removeIf(
                field -> !field.isIn(event.attr().sampleType()) || (field == Field.TRACE && !event.isTracepoint()));
        return fields;
    }

    /** Whether the arguments only add to the default fields, or take others away than a branch's target. */
    boolean keepsDefaults() {
        return changes.stream()
                .noneMatch(change -> change.replaces() || change.removed().contains(Field.ADDR));
    }

    /** Whether some argument asks for a field by name. */
    public boolean names(Field field) {
        return changes.stream().anyMatch(change -> change.added().contains(field));
    }

    /** Refuses a field that was asked for by name and that no event has. */
    void check(List<Event> events) {
        for (Change change : changes) {
            for (Field field : change.added()) {
                if (field != Field.TRACE
                        && change.type() == null
                        && events.stream()
                                .noneMatch(event -> field.isIn(event.attr().sampleType()))) {
                    // perf2bolt asks every recording for addresses, and goes on only after these words of perf's.
                    String perfs = field != Field.ADDR
                            ? ""
                            : " (Samples for '" + events.getFirst().name()
                                    + "' event do not have ADDR attribute set. Cannot print 'addr' field.)";
                    throw new PugmarkException(
                            "the samples of " + events.getFirst().name() + " have no " + field.label()
                                    + " field. Leave it out of -F; pugmark evlist -v shows what they have" + perfs);
                }
            }
        }
    }

    private static Set<Field> defaults(Event event, Header header) {
        Set<Field> fields = EnumSet.copyOf(START);
        if (event.attr().type() != EventAttr.TYPE_SYNTHESIZED) {
            fields.add(event.isTracepoint() ? Field.TRACE : Field.PERIOD);
        }
        if (!event.isTracepoint() || event.attr().samples(SampleType.CALLCHAIN)) {
            fields.addAll(CODE);
        }
        if (kindOf(event, header) == EventAttr.TYPE_RAW) {
            fields.addAll(MEMORY);
        }
        return fields;
    }

    /** The PMUs of a processor's cores have types of their own on hybrid and Arm machines, but count as raw. */
    private static int kindOf(Event event, Header header) {
        int type = event.attr().type();
        String pmu = type > EventAttr.TYPE_BREAKPOINT ? header.features().pmus().getOrDefault(type, "") : "";
        return pmu.startsWith("cpu") || pmu.startsWith("armv") ? EventAttr.TYPE_RAW : type;
    }

    private static Change parse(String argument) {
        int colon = argument.indexOf(':');
        Integer type = colon < 0 ? null : TYPES.get(argument.substring(0, colon));
        if (colon >= 0 && type == null) {
            throw new PugmarkException("the event type '" + argument.substring(0, colon)
                    + "' in -F is not supported; choose from hw, sw, trace, raw, break");
        }
        String list = argument.substring(colon + 1);
        boolean replaces = !list.startsWith("+") && !list.startsWith("-");
        Set<Field> added = EnumSet.noneOf(Field.class);
        Set<Field> removed = EnumSet.noneOf(Field.class);
        for (String word : list.split(",", -1)) {
            boolean signed = word.startsWith("+") || word.startsWith("-");
            if (!word.isEmpty()) {
                (word.startsWith("-") ? removed : added)
                        .add(Field.named(word.substring(signed ? 1 : 0).strip()));
            }
        }
        return new Change(type, replaces, added, removed);
    }
}
