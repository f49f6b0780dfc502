package dev.pugmark.linux.event;

import dev.pugmark.PugmarkException;
import dev.pugmark.recording.records.EventAttr;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads perf's event syntax.
 *
 * <pre>
 * list  = item {"," item}
 * item  = [name] "{" list "}" [":" modifiers] | event
 * event = (name | pmu | system ":" tracepoint | "mem:" breakpoint) ["/" terms "/"] [[":"] modifiers]
 * </pre>
 */
public final class EventParser {
    private final EventCatalog catalog;
    private final Sysfs sysfs;

    /** For this machine. */
    public EventParser() {
        this(EventCatalog.live());
    }

    public EventParser(EventCatalog catalog) {
        this.catalog = catalog;
        this.sysfs = catalog.sysfs();
    }

    public List<EventGroup> parse(String list) {
        List<EventGroup> groups = new ArrayList<>();
        for (String item : split(list)) {
            int open = item.indexOf('{');
            if (open >= 0) {
                groups.addAll(group(item, open));
            } else {
                for (EventSpec event : events(item, "", true)) {
                    groups.add(new EventGroup(event));
                }
            }
        }
        return groups;
    }

    /** Splits at the commas that are outside braces, quotes and a PMU's slashes. */
    static List<String> split(String list) {
        List<String> items = new ArrayList<>();
        int depth = 0;
        int start = 0;
        int eventStart = 0;
        boolean inTerms = false;
        boolean quoted = false;
        for (int i = 0; i < list.length(); i++) {
            char c = list.charAt(i);
            quoted ^= c == '\'';
            if (quoted) {
                continue;
            }
            boolean isLength = list.startsWith(Breakpoints.PREFIX, eventStart)
                    && i + 1 < list.length()
                    && Character.isDigit(list.charAt(i + 1));
            inTerms ^= c == '/' && !isLength;
            depth += c == '{' ? 1 : c == '}' ? -1 : 0;
            if (!inTerms && (c == ',' || c == '{' || c == ' ')) {
                eventStart = i + 1;
                if (c == ',' && depth == 0) {
                    items.add(list.substring(start, i).strip());
                    start = i + 1;
                }
            }
        }
        items.add(list.substring(start).strip());
        if (depth != 0 || inTerms || quoted || items.contains("")) {
            throw new PugmarkException("'" + list + "' has "
                    + (depth != 0
                            ? "an unmatched brace"
                            : inTerms ? "an unmatched slash" : quoted ? "an unmatched quote" : "an empty item")
                    + "; write events like cycles:u,{instructions,branches},cpu/event=0x3c/");
        }
        return items;
    }

    private List<EventGroup> group(String item, int open) {
        int close = item.lastIndexOf('}');
        String after = item.substring(close + 1);
        if (close < open || item.indexOf('{', open + 1) >= 0 || !(after.isEmpty() || after.startsWith(":"))) {
            throw new PugmarkException(
                    "'" + item + "' is not a group; write one like {cycles,instructions}:u, with none inside it");
        }
        List<EventSpec> members = new ArrayList<>();
        for (String member : split(item.substring(open + 1, close))) {
            members.addAll(events(member, after.isEmpty() ? "" : after.substring(1), members.isEmpty()));
        }
        return byPmu(item.substring(0, open), members);
    }

    /** A group can hold the events of only one PMU, so one that spans kinds of core, or uncore units, becomes several. */
    private static List<EventGroup> byPmu(String name, List<EventSpec> members) {
        Set<String> pmus = new LinkedHashSet<>();
        for (EventSpec member : members) {
            if (!member.cpus().isEmpty()) {
                pmus.add(member.pmu());
            }
        }
        List<EventGroup> groups = new ArrayList<>();
        for (String pmu : pmus) {
            groups.add(new EventGroup(
                    name,
                    members.stream()
                            .filter(member ->
                                    member.cpus().isEmpty() || member.pmu().equals(pmu))
                            .toList()));
        }
        return groups.isEmpty() ? List.of(new EventGroup(name, members)) : groups;
    }

    private List<EventSpec> events(String text, String groupModifiers, boolean leader) {
        Breakpoints.Parsed breakpoint = text.startsWith(Breakpoints.PREFIX) ? Breakpoints.parse(text) : null;
        Parts parts = Parts.of(breakpoint == null ? text : breakpoint.rest());
        Map<String, String> terms = Terms.parse(parts.terms() == null ? "" : parts.terms());
        List<EventSpec> events = new ArrayList<>();
        List<Pmu> pmus = breakpoint == null && parts.terms() != null ? sysfs.matching(parts.name()) : List.of();
        for (Pmu pmu : pmus) {
            events.add(onPmu(text, pmu, terms));
        }
        if (pmus.isEmpty()) {
            for (EventSpec found : breakpoint != null ? List.of(breakpoint.event()) : named(parts, terms)) {
                List<Pmu> own = found.pmu().isEmpty() ? List.of() : sysfs.matching(found.pmu());
                events.add(Terms.apply(displayed(found, text, parts), terms, own.isEmpty() ? null : own.getFirst()));
            }
        }
        events.replaceAll(event -> Modifiers.apply(event, parts.modifiers() + groupModifiers, leader));
        return events;
    }

    /** Names an event as perf does: as typed, but for each match of a glob and each kind of core. */
    private static EventSpec displayed(EventSpec event, String text, Parts parts) {
        if (event.attr().type() == EventAttr.TYPE_TRACEPOINT) {
            return event.named(event.name() + text.substring(parts.name().length()));
        }
        boolean hybrid = !event.cpus().isEmpty() && !event.has(EventSpec.Trait.CPU_WIDE);
        String terms = parts.terms() == null ? "" : "," + parts.terms();
        return event.named(hybrid ? event.pmu() + "/" + parts.name() + terms + "/" + parts.modifiers() : text)
                .withSetting(EventSpec.TYPED, text);
    }

    private EventSpec onPmu(String text, Pmu pmu, Map<String, String> given) {
        Map<String, String> terms = new LinkedHashMap<>(given);
        EventSpec event = PmuEvents.blank(text, pmu, sysfs);
        for (Map.Entry<String, String> term : given.entrySet()) {
            // An event's name stands alone, or as the value of "event".
            boolean asValue = term.getKey().equals("event")
                    && !term.getValue().isEmpty()
                    && Character.isLetter(term.getValue().charAt(0));
            if (asValue || (term.getValue().isEmpty() && !Terms.isSetting(term.getKey(), pmu))) {
                terms.remove(term.getKey());
                EventSpec named = catalog.findOn(pmu, asValue ? term.getValue() : term.getKey(), terms);
                if (named == null) {
                    terms.put(term.getKey(), term.getValue());
                } else {
                    event = named.named(text);
                }
            }
        }
        return pmu.name().equals(CoreSightTerms.PMU)
                ? CoreSightTerms.apply(event, terms, pmu)
                : Terms.apply(event, terms, pmu);
    }

    private List<EventSpec> named(Parts parts, Map<String, String> terms) {
        String name = parts.name();
        int colon = name.indexOf(':');
        List<EventSpec> found = colon < 0
                ? catalog.find(name, terms)
                : tracepoints(name.substring(0, colon), name.substring(colon + 1));
        if (found.isEmpty() && colon >= 0) {
            if (GenericEvents.find(name.substring(0, colon)) != null) {
                throw Modifiers.unknown(name.substring(colon + 1), name);
            }
            found = catalog.findVendors(name, null);
            String unusable = sysfs.tracefs().whyUnusable();
            if (found.isEmpty() && unusable != null) {
                throw new PugmarkException("cannot look up the tracepoint " + name + ": " + unusable);
            }
        }
        if (found.isEmpty() && parts.terms() != null && colon < 0) {
            List<String> pmus = sysfs.pmus().stream().map(Pmu::name).toList();
            throw new PugmarkException("there is no PMU or event '" + name + "'" + Names.suggestion(name, pmus)
                    + "; the PMUs are " + String.join(", ", pmus) + ". pugmark doctor says what is missing");
        }
        if (found.isEmpty()) {
            throw catalog.unknown(name);
        }
        return found;
    }

    private List<EventSpec> tracepoints(String system, String event) {
        Tracefs tracefs = sysfs.tracefs();
        return tracefs.names(system, event).stream().map(tracefs::event).toList();
    }

    /** {@code terms} is null where there are no slashes. */
    private record Parts(String name, @Nullable String terms, String modifiers) {
        static Parts of(String text) {
            int open = text.indexOf('/');
            int close = text.lastIndexOf('/');
            if (close > open) {
                String after = text.substring(close + 1);
                return new Parts(
                        text.substring(0, open),
                        text.substring(open + 1, close),
                        after.startsWith(":") ? after.substring(1) : after);
            }
            int colon = text.lastIndexOf(':');
            boolean modified = colon == 0 || (colon > 0 && Modifiers.areValid(text.substring(colon + 1)));
            return modified
                    ? new Parts(text.substring(0, colon), null, text.substring(colon + 1))
                    : new Parts(text, null, "");
        }
    }
}
