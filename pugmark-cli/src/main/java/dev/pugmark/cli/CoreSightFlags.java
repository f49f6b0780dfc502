package dev.pugmark.cli;

import dev.pugmark.PugmarkException;
import dev.pugmark.flow.Trace;
import dev.pugmark.model.Remarks;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.SortedSet;
import java.util.TreeSet;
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

    Trace narrow(Trace whole, Remarks remarks) {
        if (traceId == null) {
            return whole;
        }
        if (!traceId.matches("(0[xX])?0*[0-7]?\\p{XDigit}")) {
            throw new PugmarkException("--trace-id takes a number from 0 to 7f, in hex; not " + traceId);
        }
        Trace chosen = whole.ofTraceId(Integer.parseInt(traceId.replaceFirst("^0[xX]", ""), 16));
        if (chosen.streams().isEmpty()) {
            SortedSet<String> known = new TreeSet<>();
            for (Trace.Source stream : whole.streams()) {
                if (stream.traceId() >= 0) {
                    known.add(HexFormat.of().toHexDigits((byte) stream.traceId()));
                }
            }
            String others = known.isEmpty() ? "" : "; these have: " + String.join(", ", known);
            if (whole.knownTraceIds().contains(Integer.parseInt(traceId.replaceFirst("^0[xX]", ""), 16))) {
                remarks.add("the trace id " + traceId + " has no ETMv4 or ETE trace bytes" + others);
            } else {
                throw new PugmarkException(
                        "unknown trace id " + traceId + ": no CoreSight source here has it" + others);
            }
        }
        return chosen;
    }
}
