package dev.pugmark.linux.event;

import dev.pugmark.PugmarkException;
import dev.pugmark.recording.records.EventAttr;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Every event name that a machine knows: generic ones, sysfs's aliases, vendors' names and tracepoints. */
public final class EventCatalog {
    /** The sections of a listing. */
    public enum Kind {
        HARDWARE,
        SOFTWARE,
        CACHE,
        TOOL,
        PMU,
        VENDOR,
        TRACEPOINT
    }

    /** One line of a listing; {@code name} can be given to {@code -e}. */
    public record Entry(Kind kind, String name, String description) {}

    private final Sysfs sysfs;
    private final @Nullable Path tables;
    private @Nullable List<VendorEvents> vendors;

    /** {@code tables} is a folder of vendor JSON; with null, {@code $PUGMARK_EVENT_TABLES} names it if it is set. */
    public EventCatalog(Sysfs sysfs, @Nullable Path tables) {
        this.sysfs = sysfs;
        String fromEnvironment = System.getenv().getOrDefault("PUGMARK_EVENT_TABLES", "");
        this.tables = tables != null || fromEnvironment.isEmpty() ? tables : Path.of(fromEnvironment);
    }

    public static EventCatalog live() {
        return new EventCatalog(Sysfs.live(), null);
    }

    public static boolean hasLibpfm() {
        return Libpfm.installed() != null;
    }

    public Sysfs sysfs() {
        return sysfs;
    }

    public List<Entry> entries() {
        List<Entry> entries = new ArrayList<>();
        for (EventSpec event : GenericEvents.all()) {
            int type = event.attr().type();
            Kind kind = type == EventAttr.TYPE_HARDWARE
                    ? Kind.HARDWARE
                    : type == EventAttr.TYPE_SOFTWARE ? Kind.SOFTWARE : Kind.CACHE;
            String other = "";
            for (Map.Entry<String, String> alias : GenericEvents.ALIASES.entrySet()) {
                other = alias.getValue().equals(event.name()) ? "also " + alias.getKey() : other;
            }
            entries.add(new Entry(kind, event.name(), other));
        }
        for (ToolEvent tool : ToolEvent.values()) {
            entries.add(new Entry(Kind.TOOL, tool.eventName(), "for stat only"));
        }
        for (Pmu pmu : sysfs.pmus()) {
            for (String alias : pmu.isOffline() ? List.<String>of() : pmu.aliases()) {
                entries.add(new Entry(Kind.PMU, pmu.name() + "/" + alias + "/", pmu.file("events/" + alias)));
            }
        }
        for (VendorEvents vendor : vendors()) {
            vendor.descriptions().forEach((name, text) -> entries.add(new Entry(Kind.VENDOR, name, text)));
        }
        for (String name : sysfs.tracefs().names("*", "*")) {
            entries.add(new Entry(Kind.TRACEPOINT, name, ""));
        }
        return entries;
    }

    /** The events that a bare name stands for: one on each PMU that has it. */
    List<EventSpec> find(String name, Map<String, String> terms) {
        return find(name, terms, null);
    }

    private List<EventSpec> find(String name, Map<String, String> terms, @Nullable Pmu named) {
        EventSpec tool = ToolEvent.find(name);
        if (tool != null) {
            return List.of(tool);
        }
        EventSpec generic =
                Terms.isRaw(name) ? EventSpec.of(name, EventAttr.TYPE_RAW, Terms.raw(name)) : GenericEvents.find(name);
        if (generic != null) {
            return generic.isSoftware() ? List.of(generic) : onEveryCore(generic);
        }
        List<EventSpec> found = new ArrayList<>();
        for (Pmu pmu : sysfs.pmus()) {
            String alias = pmu.findAlias(name);
            if (alias != null && !pmu.isOffline()) {
                found.add(PmuEvents.alias(name, pmu, alias, terms, sysfs));
            }
        }
        return found.isEmpty() ? findVendors(name, named) : found;
    }

    /** The event that a name stands for between a PMU's slashes. */
    @Nullable
    EventSpec findOn(Pmu pmu, String name, Map<String, String> terms) {
        String alias = pmu.findAlias(name);
        if (alias != null) {
            return PmuEvents.alias(name, pmu, alias, terms, sysfs);
        }
        for (EventSpec event : find(name, terms, pmu)) {
            if (event.pmu().equals(pmu.name()) || event.attr().type() == pmu.type()) {
                return event;
            }
        }
        return null;
    }

    List<EventSpec> findVendors(String name, @Nullable Pmu named) {
        for (VendorEvents vendor : vendors()) {
            List<EventSpec> found = vendor.find(name, named);
            if (!found.isEmpty()) {
                return found.stream().map(this::onItsCore).toList();
            }
        }
        return List.of();
    }

    PugmarkException unknown(String name) {
        Set<String> candidates = new HashSet<>(GenericEvents.ALIASES.keySet());
        for (Entry entry : entries()) {
            candidates.add(entry.kind() == Kind.PMU ? entry.name().split("/", -1)[1] : entry.name());
        }
        String vendorHint = name.contains(".") && vendors().isEmpty()
                ? "; vendors' names need libpfm4 (sudo apt install libpfm4) or --event-tables FOLDER"
                : "; pugmark list shows the events that there are";
        return new PugmarkException("unknown event '" + name + "'" + Names.suggestion(name, candidates) + vendorHint);
    }

    /** libpfm4 gives only a PMU's type, and on a hybrid processor not every CPU has that PMU. */
    private EventSpec onItsCore(EventSpec event) {
        for (Pmu pmu : event.pmu().isEmpty() && sysfs.isHybrid() ? sysfs.pmus() : List.<Pmu>of()) {
            if (pmu.isCore() && pmu.type() == event.attr().type()) {
                return PmuEvents.bind(event, pmu, sysfs);
            }
        }
        return event;
    }

    private List<EventSpec> onEveryCore(EventSpec event) {
        List<EventSpec> events = new ArrayList<>();
        for (Pmu core : sysfs.cores()) {
            events.add(PmuEvents.onCore(event, core, sysfs));
        }
        return events.isEmpty() ? List.of(event) : events;
    }

    /** Loaded only when a name is not found elsewhere. libpfm4 describes this processor, unless it is forced. */
    private List<VendorEvents> vendors() {
        if (vendors == null) {
            List<VendorEvents> loaded = new ArrayList<>();
            if (tables != null) {
                loaded.add(new JsonTables(tables, sysfs));
            }
            Libpfm library = sysfs.isLive() || System.getenv("LIBPFM_FORCE_PMU") != null ? Libpfm.installed() : null;
            if (library != null) {
                loaded.add(library);
            }
            vendors = loaded;
        }
        return vendors;
    }
}
