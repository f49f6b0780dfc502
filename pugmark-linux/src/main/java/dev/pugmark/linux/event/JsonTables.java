package dev.pugmark.linux.event;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.linux.host.KernelFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One processor's folder of event tables, as Intel publishes them and as Linux keeps them for every vendor. Each event
 * becomes terms, which the PMU's formats in sysfs then place.
 */
final class JsonTables implements VendorEvents {
    private static final Map<String, String> TERM_OF_FIELD = Map.of(
            "CounterMask", "cmask",
            "Invert", "inv",
            "EdgeDetect", "edge",
            "AnyThread", "any",
            "PortMask", "ch_mask",
            "FCMask", "fc_mask",
            "RdWrMask", "rdwrmask",
            "ConfigCode", "config");
    private static final Map<Long, String> TERM_OF_REGISTER =
            Map.of(0x1a6L, "offcore_rsp", 0x1a7L, "offcore_rsp", 0x3f6L, "ldlat", 0x3f7L, "frontend");
    private static final Map<String, String> PMU_OF_UNIT = Map.of(
            "cbo", "cbox", "sbo", "sbox", "qpi ll", "qpi", "upi ll", "upi", "l3pmc", "amd_l3", "dfpmc", "amd_df",
            "umcpmc", "amd_umc");

    /** Intel's tables give its fixed counters made-up codes; the kernel wants the architectural ones. */
    private static final Map<Long, Long> FIXED_COUNTER_CODES = Map.of(1L, 0xc0L, 2L, 0x3cL);

    /** The key under which an entry notes its file. */
    private static final String FILE = "/file";

    private final Sysfs sysfs;
    private final TableCores cores;
    private final Map<String, List<Map<String, String>>> events = new TreeMap<>();

    JsonTables(Path folder, Sysfs sysfs) {
        this.sysfs = sysfs;
        cores = new TableCores(folder, sysfs);
        Map<String, Map<String, String>> standard = new HashMap<>();
        for (Map<String, String> entry : entriesIn(folder)) {
            Map<String, String> fields = new HashMap<>();
            String reference = entry.get("ArchStdEvent");
            if (reference != null) {
                if (standard.isEmpty()) {
                    readStandardEvents(folder, standard);
                }
                fields.putAll(standard.getOrDefault(reference.toLowerCase(Locale.ROOT), Map.of()));
            }
            fields.putAll(entry);
            String name = fields.get("EventName");
            if (name != null) {
                events.computeIfAbsent(name.toLowerCase(Locale.ROOT), _ -> new ArrayList<>())
                        .add(fields);
            }
        }
        if (events.isEmpty()) {
            throw new PugmarkException(
                    folder + " holds no event tables; name the folder of one processor model, with its .json files");
        }
    }

    @Override
    public List<EventSpec> find(String name, @Nullable Pmu named) {
        List<EventSpec> found = new ArrayList<>();
        for (Map<String, String> fields : events.getOrDefault(name.toLowerCase(Locale.ROOT), List.of())) {
            String unit = fields.getOrDefault("Unit", "cpu").toLowerCase(Locale.ROOT);
            List<Pmu> pmus = unit.equals("cpu")
                    ? cores.of(name, fields.getOrDefault(FILE, ""), fields.containsKey("ArchStdEvent"), named)
                    : sysfs.matching(PMU_OF_UNIT.getOrDefault(unit, unit));
            for (Pmu pmu : pmus) {
                if (!pmu.isOffline()) {
                    found.add(Terms.apply(PmuEvents.blank(name, pmu, sysfs), terms(fields), pmu));
                }
            }
        }
        if (found.isEmpty() && events.containsKey(name.toLowerCase(Locale.ROOT))) {
            throw new PugmarkException("the tables have " + name
                    + ", but this machine lacks its PMU, or has its CPUs offline; see pugmark doctor");
        }
        return found;
    }

    @Override
    public Map<String, String> descriptions() {
        Map<String, String> descriptions = new TreeMap<>();
        events.forEach((name, all) -> descriptions.put(name, all.getFirst().getOrDefault("BriefDescription", "")));
        return descriptions;
    }

    private static Map<String, String> terms(Map<String, String> fields) {
        Map<String, Long> values = new LinkedHashMap<>();
        long code = value(fields, "EventCode") | value(fields, "ExtSel") << 8;
        long mask = value(fields, "UMask") | value(fields, "UMaskExt") << 8;
        boolean fixed = code == 0
                && !fields.containsKey("ConfigCode")
                && fields.getOrDefault("Unit", "cpu").startsWith("cpu")
                && FIXED_COUNTER_CODES.containsKey(mask);
        values.put("event", fixed ? FIXED_COUNTER_CODES.getOrDefault(mask, 0L) : code);
        values.put("umask", fixed ? 0 : mask);
        TERM_OF_FIELD.forEach((field, term) -> values.put(term, value(fields, field)));
        String register = TERM_OF_REGISTER.get(value(fields, "MSRIndex"));
        if (register != null) {
            values.put(register, value(fields, "MSRValue"));
        }
        Map<String, String> terms = new LinkedHashMap<>();
        values.forEach((term, value) -> {
            if (value != 0) {
                terms.put(term, Long.toUnsignedString(value));
            }
        });
        String filter = fields.getOrDefault("Filter", "");
        terms.putAll(Terms.parse(filter.contains("=") ? filter : ""));
        return terms;
    }

    /** Where a field lists several choices, the first. */
    private static long value(Map<String, String> fields, String field) {
        String text = fields.getOrDefault(field, "").split(",", -1)[0].strip();
        return text.isEmpty() ? 0 : Terms.number(text, field + " of " + fields.get("EventName"));
    }

    /** Arm's tables refer to architected events, which are kept up to two folders above. */
    private static void readStandardEvents(Path folder, Map<String, Map<String, String>> standard) {
        for (String place : List.of("../..", "..", ".")) {
            for (Map<String, String> entry : entriesIn(folder.resolve(place))) {
                standard.put(entry.getOrDefault("EventName", "").toLowerCase(Locale.ROOT), entry);
            }
        }
    }

    private static List<Map<String, String>> entriesIn(Path folder) {
        List<Map<String, String>> entries = new ArrayList<>();
        for (String name : KernelFiles.names(folder)) {
            Path file = folder.resolve(name);
            if (name.endsWith(".json") && Files.isRegularFile(file)) {
                try (JsonParser parser = new JsonFactory().createParser(file.toFile())) {
                    int first = entries.size();
                    readObjects(parser, entries);
                    entries.subList(first, entries.size()).forEach(entry -> entry.put(FILE, name));
                } catch (JsonProcessingException e) {
                    throw new PugmarkException(
                            file + " is not JSON"
                                    + (e.getLocation() == null
                                            ? ""
                                            : " at line " + e.getLocation().getLineNr()) + "; copy it again",
                            e);
                } catch (IOException e) {
                    throw Failures.of("cannot read " + file, e);
                }
            }
        }
        return entries;
    }

    /** Collects the plain fields of every object, however deep: vendors wrap their lists differently. */
    private static void readObjects(JsonParser parser, List<Map<String, String>> objects) throws IOException {
        Deque<Map<String, String>> open = new ArrayDeque<>();
        for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
            if (token == JsonToken.START_OBJECT) {
                open.push(new HashMap<>());
            } else if (token == JsonToken.END_OBJECT) {
                objects.add(open.pop());
            } else if (token.isScalarValue()
                    && token != JsonToken.VALUE_NULL
                    && parser.getParsingContext().inObject()) {
                open.element().put(parser.currentName(), parser.getText());
            }
        }
    }
}
