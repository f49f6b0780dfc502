package dev.pugmark.trace.coresight;

import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.trace.etm.BlockGraphs;
import dev.pugmark.trace.etm.EtmSegment;
import dev.pugmark.trace.etm.EtmStream;
import dev.pugmark.trace.etm.UnitConfig;
import dev.pugmark.trace.flow.Trace;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Gathers the streams of a trace, and says which stage gave nothing where nothing is decoded. */
final class Streams {
    static final String BARRIER = "the trace buffer wrapped round";

    final BlockGraphs graphs = new BlockGraphs();

    private final String input;
    private final Findings findings;
    private final String howToGiveCode;
    private final List<EtmStream> streams = new ArrayList<>();
    private final Set<Integer> declared = new TreeSet<>();
    private final Map<Integer, Long> unknownBytes = new TreeMap<>();
    private boolean hasSkipped;
    private String whyEmpty = "";

    Streams(String input, Findings findings, String howToGiveCode) {
        this.input = input;
        this.findings = findings;
        this.howToGiveCode = howToGiveCode;
    }

    static String hex(int traceId) {
        return HexFormat.of().toHexDigits((byte) traceId);
    }

    /** A source has this id, whether or not it wrote anything. */
    void declare(int traceId) {
        declared.add(traceId);
    }

    void add(EtmStream stream) {
        streams.add(stream);
    }

    List<EtmStream> all() {
        return streams;
    }

    void addUnknown(int traceId, long bytes) {
        unknownBytes.merge(traceId, bytes, Long::sum);
    }

    /** Null for a stream that has to be skipped, which is then reported. */
    @Nullable
    UnitConfig configToDecode(String name, Protocol protocol) {
        if (protocol instanceof Protocol.Instructions(UnitConfig config) && config.unsupportedFeature() == null) {
            return config;
        }
        hasSkipped = true;
        String why = switch (protocol) {
            case Protocol.Instructions etm ->
                "it also traces " + etm.config().unsupportedFeature() + ", which is not decoded";
            case Protocol.Undecoded other ->
                "it is " + other.name() + ", and only ETMv3, PTM, ETMv4 and ETE are decoded";
        };
        findings.add(FindingKind.TRACE_SKIPPED.about(name, "the stream " + name + " is skipped: " + why));
        return null;
    }

    /** What is added to the remark that there are no trace bytes. */
    void explainEmptiness(String why) {
        whyEmpty = ": " + why;
    }

    Trace toTrace(boolean hasTimes) {
        unknownBytes.forEach((id, bytes) -> findings.add(FindingKind.TRACE_SKIPPED
                .that(
                        input,
                        " has " + Numbers.count(bytes, "byte") + " of trace with the unknown trace id " + hex(id)
                                + ", which none of its sources has")
                .consequence("; they are skipped")
                .times(bytes)));
        if (streams.isEmpty() && !hasSkipped && unknownBytes.isEmpty()) {
            findings.add(FindingKind.TRACE_EMPTY.that(input, " holds no trace bytes" + whyEmpty));
        }
        return new Trace(List.copyOf(streams), hasTimes, declared, this::explainSilence);
    }

    private void explainSilence(List<Trace.Source> read, boolean lackedCode) {
        long bytes = 0;
        boolean hasSync = false;
        for (EtmStream stream : streams) {
            if (read.contains(stream)) {
                hasSync = hasSync || stream.hasSync();
                for (EtmSegment segment : stream.segments()) {
                    bytes += segment.bytes().size();
                }
            }
        }
        String start =
                "no instruction was decoded from the " + Numbers.count(bytes, "byte") + " of trace in " + input + ": ";
        if (bytes == 0) {
            return;
        } else if (!hasSync) {
            findings.add(FindingKind.TRACE_EMPTY
                    .about("the trace", start + "there is no synchronisation point to start from")
                    .remedy(". Record for longer, or with a larger buffer"));
        } else if (lackedCode) {
            findings.add(FindingKind.TRACE_EMPTY
                    .about("the trace", start + "there is no code for the addresses in it")
                    .remedy(". " + howToGiveCode));
        } else {
            findings.add(FindingKind.TRACE_EMPTY
                    .about("the trace", start + "after its synchronisation points it tells of none that ran")
                    .remedy("; --format packets shows what it holds"));
        }
    }
}
