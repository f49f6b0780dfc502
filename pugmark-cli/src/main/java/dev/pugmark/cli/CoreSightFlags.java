package dev.pugmark.cli;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.finding.Remarks;
import dev.pugmark.pass.Traces;
import dev.pugmark.recording.perfdata.PerfData;
import dev.pugmark.trace.flow.Trace;
import dev.pugmark.trace.kernel.TraceInput;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that choose among CoreSight's buffers and streams. */
final class CoreSightFlags {
    @Option(
            names = "--arm-snapshot",
            paramLabel = "DIR",
            description = "Read an Arm debug snapshot instead of a recording.")
    @Nullable
    Path snapshot;

    @Option(names = "--buffer", paramLabel = "NAME", description = "Only this trace buffer of the snapshot.")
    @Nullable
    String buffer;

    @Option(names = "--trace-id", paramLabel = "HEX", description = "Only the CoreSight stream with this trace id.")
    private @Nullable String traceId;

    boolean namesTraceId() {
        return traceId != null;
    }

    /** Opens the snapshot for an action, and prints what there is to remark even if that fails. */
    int withSnapshot(SymbolFlags sources, Console console, ToIntFunction<TraceInput> action) {
        Path folder = requireNonNull(snapshot);
        try (PerfData nothing = Traces.emptyRecording(folder.toString())) {
            try {
                return action.applyAsInt(
                        Traces.readArmSnapshot(nothing, folder, buffer, sources.options(), sources.images()));
            } finally {
                nothing.remarks().list().forEach(console::remark);
            }
        }
    }

    Trace narrow(Trace whole, Remarks remarks) {
        if (traceId == null) {
            return whole;
        }
        if (!traceId.matches("(0[xX])?0*[0-7]?\\p{XDigit}")) {
            throw new PugmarkException("--trace-id takes a number from 0 to 7f, in hex; not " + traceId);
        }
        int id = Integer.parseInt(traceId.replaceFirst("^0[xX]", ""), 16);
        Trace chosen = whole.ofTraceId(id);
        if (chosen.streams().isEmpty()) {
            SortedSet<String> known = new TreeSet<>();
            for (Trace.Source stream : whole.streams()) {
                if (stream.traceId() >= 0) {
                    known.add(HexFormat.of().toHexDigits((byte) stream.traceId()));
                }
            }
            String others = known.isEmpty() ? "" : "; these have: " + String.join(", ", known);
            if (whole.knownTraceIds().contains(id)) {
                remarks.add("the trace id " + traceId + " has no ETMv4 or ETE trace bytes" + others);
            } else {
                throw new PugmarkException(
                        "unknown trace id " + traceId + ": no CoreSight source here has it" + others);
            }
        }
        return chosen;
    }
}
