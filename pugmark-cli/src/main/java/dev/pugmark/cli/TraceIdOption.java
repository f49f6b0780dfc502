package dev.pugmark.cli;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.finding.Remarks;
import dev.pugmark.trace.flow.Trace;
import java.util.HexFormat;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flag that chooses among CoreSight's streams. */
final class TraceIdOption {
    @Option(names = "--trace-id", paramLabel = "HEX", description = "Only the CoreSight stream with this trace id.")
    private @Nullable String traceId;

    boolean isGiven() {
        return traceId != null;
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
