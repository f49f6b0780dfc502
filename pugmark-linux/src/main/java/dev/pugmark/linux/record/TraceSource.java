package dev.pugmark.linux.record;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.event.Pmu;
import dev.pugmark.linux.write.Encoder;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The part of recording an AUX area that depends on the PMU. A new kind of trace is one more of these. */
interface TraceSource {

    /** PMUs that write to an AUX area, and for which there is no source yet. */
    List<String> NOT_BUILT = List.of("intel_bts", "hisi_ptt");

    /** The setting of an event that holds its address filters, as the kernel takes them. */
    String FILTER = "address-filter";

    /** How a trace is being recorded. {@code page} is the first page of the event's ring. */
    record Setting(RecordOptions options, boolean perCpu, MemorySegment page) {}

    /** The source for an event; null if it writes ordinary samples. */
    static @Nullable TraceSource of(EventSpec event) {
        for (TraceSource source : List.<TraceSource>of(new ArmSpe(), new IntelPt(), new CsEtm())) {
            if (source.handles(event.pmu())) {
                return source;
            }
        }
        for (String pmu : NOT_BUILT) {
            if (event.pmu().startsWith(pmu)) {
                throw new PugmarkException("recording " + pmu + " is not supported; use perf record for it");
            }
        }
        return null;
    }

    boolean handles(String pmu);

    /** Sets the period, the sample fields, and the terms that the options imply. */
    EventSpec configure(EventSpec event, Pmu pmu, RecordOptions options);

    /** The body of the AUXTRACE_INFO record: the kind of trace, and what its decoder needs. */
    void describe(EventSpec event, Setting setting, Encoder out);

    /** Tells of what the kernel will accept in a configured event, and then not do. */
    default void warn(EventSpec event, Pmu pmu, RecordOptions options, Consumer<String> remarks) {}

    default boolean takesSnapshots() {
        return false;
    }

    /** Whether the head of an overwritten area counts all the bytes so far, so that a snapshot can hold just the new. */
    default boolean hasRisingHead() {
        return true;
    }

    default boolean takesFilters() {
        return false;
    }

    /** A rising number that orders chunks of trace. */
    default long reference() {
        return System.nanoTime();
    }
}
