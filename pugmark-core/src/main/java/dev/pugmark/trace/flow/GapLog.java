package dev.pugmark.trace.flow;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.binary.symbols.Symbol;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Location;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Passes a flow on, and reports each of its gaps once it is known where the gap ends. */
public final class GapLog implements Flow {
    private record Open(Gap gap, Trace.Source stream, long time, int tid) {}

    private final Flow flow;
    private final boolean hasTimes;
    private final Disassembler disassembler;
    private final Consumer<Finding> out;
    private final Map<Trace.Source, Open> open = new LinkedHashMap<>();
    private final Map<Gap.Cause, Long> counts = new EnumMap<>(Gap.Cause.class);

    private boolean hasInstructions;

    public GapLog(Flow flow, boolean hasTimes, Disassembler disassembler, Consumer<Finding> out) {
        this.flow = flow;
        this.hasTimes = hasTimes;
        this.disassembler = disassembler;
        this.out = out;
    }

    @Override
    public @Nullable Step next() {
        Step step = flow.next();
        if (step == null) {
            open.values().forEach(gap -> out.accept(describe(gap).consequence("; nothing after it is decoded")));
            open.clear();
        } else if (step.mark == null) {
            hasInstructions = true;
        } else if (step.mark == Mark.GAP) {
            counts.merge(step.gap().cause(), 1L, Long::sum);
            Open earlier = open.put(step.stream, new Open(step.gap(), step.stream, step.time, step.task.tid()));
            if (earlier != null) {
                out.accept(describe(earlier));
            }
        } else if ((step.mark == Mark.BEGIN || step.mark == Mark.ADDRESS) && !open.isEmpty()) {
            Open ended = open.remove(step.stream);
            if (ended != null) {
                out.accept(describe(ended).consequence(describeEnd(ended, step)));
            }
        }
        return step;
    }

    /** Reports a gap that is no part of the flow. */
    public void add(Gap gap, Trace.Source stream) {
        counts.merge(gap.cause(), 1L, Long::sum);
        out.accept(describe(new Open(gap, stream, 0, -1)));
    }

    public boolean isEmpty() {
        return counts.isEmpty();
    }

    /** Whether any instruction has passed. */
    public boolean hasInstructions() {
        return hasInstructions;
    }

    /** One for each cause, with its count and what to do. */
    public List<Finding> sums() {
        return counts.entrySet().stream()
                .map(sum -> FindingKind.TRACE_GAP
                        .about(
                                sum.getKey().label(),
                                Numbers.count(sum.getValue(), "gap") + " ("
                                        + sum.getKey().label() + ")")
                        .times(sum.getValue())
                        .remedy(": " + sum.getKey().advice()))
                .toList();
    }

    @Override
    public void close() {
        flow.close();
    }

    /** The cause, and all that is known of the place. */
    public static String explain(Gap gap, Disassembler disassembler) {
        StringBuilder text = new StringBuilder(gap.cause().label());
        Code code = gap.code();
        if (code != null) {
            Location location = code.locate(gap.address());
            Symbol symbol = location.symbol();
            text.append(" at 0x").append(Long.toHexString(gap.address()));
            if (symbol != null) {
                text.append(' ')
                        .append(symbol.name())
                        .append("+0x")
                        .append(Long.toHexString(location.offsetInSymbol()));
            }
            if (code.image().kind() != Image.Kind.UNKNOWN) {
                text.append(" in ")
                        .append(
                                code.whyMissing().isEmpty()
                                        ? code.bytes().origin()
                                        : code.image().path());
            }
        }
        Block block = gap.block();
        if (block != null) {
            text.append(", instruction '")
                    .append(disassembler.quickText(block, block.last, block.length(block.count - 1)))
                    .append('\'');
        }
        return text.append(": ").append(gap.detail()).toString();
    }

    private Finding describe(Open gap) {
        String stream = gap.stream.name();
        int line = gap.stream.lineOf(gap.gap.offset());
        return FindingKind.TRACE_GAP.about(
                stream,
                "gap in " + stream + " at trace offset 0x" + Long.toHexString(gap.gap.offset())
                        + (line == 0 ? "" : ", line " + line)
                        + (hasTimes && gap.time != 0 ? ", time " + Numbers.seconds(gap.time, true) : "")
                        + (gap.tid != -1 && !stream.startsWith("thread ") ? ", thread " + gap.tid : "")
                        + ": " + explain(gap.gap, disassembler));
    }

    private String describeEnd(Open gap, Step step) {
        return "; resumed at 0x" + Long.toHexString(step.first)
                + (step.mark == Mark.BEGIN && step.second >= gap.gap.offset()
                        ? ", " + Numbers.count(step.second - gap.gap.offset(), "byte") + " on"
                        : "")
                + (hasTimes && gap.time != 0 ? ", " + (step.time - gap.time) + " ns later" : "");
    }
}
