package dev.pugmark.linux.event;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.host.KernelFiles;
import dev.pugmark.recording.records.AttrField;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What the terms of {@code cs_etm} need beyond the bits that sysfs gives them: the sink, and the kernel's exception level. */
public final class CoreSightTerms {
    public static final String PMU = "cs_etm";

    private CoreSightTerms() {}

    /** Whether the kernel runs at EL2, where its PIDs are in CONTEXTIDR_EL2. Sysfs then makes {@code contextid} mean that. */
    public static boolean isAtEl2(Pmu pmu) {
        return pmu.has("contextid2") && pmu.file("format/contextid").equals(pmu.file("format/contextid2"));
    }

    static EventSpec apply(EventSpec plain, Map<String, String> given, Pmu pmu) {
        Map<String, String> terms = new LinkedHashMap<>();
        String sink = null;
        for (Map.Entry<String, String> term : given.entrySet()) {
            String name = term.getKey();
            if (name.startsWith("@") && sink != null) {
                throw new PugmarkException(plain.name() + " names two sinks; the trace can go to only one");
            } else if (name.startsWith("@")) {
                sink = name.substring(1);
            } else if ((name.equals("contextid1") || name.equals("contextid2"))
                    && !pmu.has(name)
                    && pmu.has("contextid")) {
                throw new PugmarkException("this kernel has no " + name
                        + ": it is from before Linux 5.12, and traces only CONTEXTIDR_EL1. Use contextid");
            } else {
                terms.put(name, term.getValue());
            }
        }
        EventSpec event = Terms.apply(plain, terms, pmu);
        if (pmu.valueOf(event, "contextid2") != 0 && !isAtEl2(pmu)) {
            throw new PugmarkException(
                    "contextid2 traces CONTEXTIDR_EL2, which only a kernel at EL2 writes, and this one runs at EL1. Use contextid, which traces PIDs at either level");
        }
        return sink == null
                ? event
                : event.with(AttrField.CONFIG2, (event.attr().get(AttrField.CONFIG2) & -1L << 32) | idOf(sink, pmu));
    }

    private static long idOf(String sink, Pmu pmu) {
        List<String> sinks = KernelFiles.names(pmu.folder().resolve("sinks"));
        if (!sinks.contains(sink)) {
            throw new PugmarkException("there is no CoreSight sink '" + sink + "'" + Names.suggestion(sink, sinks)
                    + (sinks.isEmpty() ? "; this kernel lists none" : "; the sinks are " + String.join(", ", sinks)));
        }
        String id = pmu.file("sinks/" + sink);
        if (!id.matches("(0x)?\\p{XDigit}{1,16}")) {
            throw new PugmarkException(
                    pmu.folder() + "/sinks/" + sink + " holds '" + id + "', which is not a sink's id");
        }
        return Long.parseUnsignedLong(id.replace("0x", ""), 16) & 0xffffffffL;
    }
}
