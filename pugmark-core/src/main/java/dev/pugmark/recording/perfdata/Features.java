package dev.pugmark.recording.perfdata;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.Cursor;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The optional sections of the header. In a pipe they arrive as records, before the samples. */
public final class Features {
    private static final int LONGEST_LIST = 1 << 20;

    private final Map<Integer, Bytes> sections = new ConcurrentHashMap<>();
    private final Findings findings;

    Features(Findings findings) {
        this.findings = findings;
    }

    void put(int feature, Bytes content) {
        sections.put(feature, content);
    }

    public boolean has(int feature) {
        return sections.containsKey(feature);
    }

    public SortedSet<Integer> numbers() {
        return new TreeSet<>(sections.keySet());
    }

    /** Parses a section. If it is absent, or damaged (which is remarked on), gives null: samples do not need it. */
    public <T> @Nullable T read(int feature, Function<Cursor, T> parser) {
        Bytes content = sections.get(feature);
        if (content == null || content.length() == 0) {
            return null;
        }
        try {
            return parser.apply(content.cursor(0));
        } catch (DamagedInputException e) {
            findings.add(FindingKind.DAMAGED_FILE
                    .about(content.origin(), e.getMessage())
                    .consequence("; the header's " + Feature.name(feature) + " section is ignored"));
            return null;
        }
    }

    /** A section that is one string. */
    public @Nullable String text(int feature) {
        return read(feature, Features::string);
    }

    public boolean isOfSimpleperf() {
        return has(Feature.SIMPLEPERF_META_INFO) || has(Feature.SIMPLEPERF_FILE) || has(Feature.SIMPLEPERF_FILE2);
    }

    public boolean isOfHiperf() {
        return has(Feature.HIPERF_RECORD_TIME) || has(Feature.HIPERF_SYMBOLS);
    }

    public List<String> commandLine() {
        if (isOfHiperf()) {
            return read(Feature.CMDLINE, in -> List.of(string(in)), List.<String>of());
        }
        return readList(Feature.CMDLINE, Features::string);
    }

    /** simpleperf's keys and values about the device and the run. */
    public Map<String, String> simpleperfFacts() {
        Map<String, String> facts = new TreeMap<>();
        return read(
                Feature.SIMPLEPERF_META_INFO,
                in -> {
                    while (in.remaining() > 0) {
                        facts.put(in.string(), in.string());
                    }
                    return facts;
                },
                facts);
    }

    /** The names of the PMUs, by the attr type that selects them. */
    public Map<Integer, String> pmus() {
        Map<Integer, String> names = new LinkedHashMap<>();
        for (Map.Entry<Integer, String> pmu : readList(Feature.PMU_MAPPINGS, in -> Map.entry(in.i32(), string(in)))) {
            names.put(pmu.getKey(), pmu.getValue());
        }
        return names;
    }

    public <T> T read(int feature, Function<Cursor, T> parser, T ifAbsent) {
        return Objects.requireNonNullElse(read(feature, parser), ifAbsent);
    }

    /** A section that is one {@link #list}; empty if it is absent. */
    public <T> List<T> readList(int feature, Function<Cursor, T> item) {
        return read(feature, in -> list(in, item), List.<T>of());
    }

    /** perf's string: a length, then that many bytes padded with NULs. */
    public static String string(Cursor in) {
        return in.slice(in.u32()).string(0);
    }

    /** A count, then that many items of four bytes or more. */
    public static <T> List<T> list(Cursor in, Function<Cursor, T> item) {
        List<T> items = new ArrayList<>();
        for (int left = in.checkedCount(in.u32(), 4); left > 0; left--) {
            if (items.size() == LONGEST_LIST) {
                throw in.damaged("a list has more than " + LONGEST_LIST + " items, which is the limit");
            }
            items.add(item.apply(in));
        }
        return items;
    }
}
