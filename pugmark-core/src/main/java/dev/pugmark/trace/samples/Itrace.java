package dev.pugmark.trace.samples;

import dev.pugmark.PugmarkException;
import dev.pugmark.trace.flow.Disassembler;
import dev.pugmark.trace.flow.Trace;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Which samples to make from a trace: perf's {@code --itrace}.
 *
 * @param period between two instruction samples, in instructions or else in nanoseconds
 * @param stackDepth of the stack that goes with an instruction sample; 0 for none
 * @param branchDepth of the last branches that go with an instruction sample; 0 for none
 * @param parts those that exact counts keep apart
 */
public record Itrace(
        Set<Choice> choices,
        long period,
        boolean periodIsTime,
        int stackDepth,
        int branchDepth,
        Trace.Depth depth,
        Disassembler disassembler,
        Parts parts) {
    /** The trace is left undecoded. */
    public static final Itrace OFF = of(Set.of(), 0);

    /** Every instruction is counted, under its whole stack. */
    public static final Itrace EXACT = of(Set.of(Choice.EXACT), Integer.MAX_VALUE);

    /** What perf script shows unless it is told otherwise. */
    public static final Itrace CALLS =
            of(Set.of(Choice.CALLS, Choice.ERRORS, Choice.TRANSACTIONS, Choice.WRITES, Choice.POWER), 0);

    private static final long DEFAULT_PERIOD_NANOSECONDS = 100_000;
    private static final int MAX_DEPTH = 1024;

    /** What can be asked for. */
    public enum Choice {
        EXACT,
        INSTRUCTIONS,
        BRANCHES,
        CALLS,
        RETURNS,
        ERRORS,
        TRANSACTIONS,
        WRITES,
        POWER,
        CONTROL_FLOW,
        NO_TIMES,
        /** The depth of each call, for indenting. */
        CALL_DEPTH,
        /** The consumer takes many branches as one sample; see {@link TraceSample#runBlocks}. */
        BRANCH_RUNS
    }

    private static Itrace of(Set<Choice> choices, int stackDepth) {
        return new Itrace(choices, 1, false, stackDepth, 0, Trace.Depth.FLOW, Disassembler.BYTES, Parts.NONE);
    }

    /** Exact counts are given out for each stretch of this many nanoseconds, and not for the usual, longer ones. */
    public Itrace countedEvery(long nanoseconds) {
        return has(Choice.EXACT)
                ? new Itrace(choices, nanoseconds, true, stackDepth, branchDepth, depth, disassembler, parts)
                : this;
    }

    /** No exact count spans two of these parts. */
    public Itrace countedIn(Parts chosen) {
        return new Itrace(choices, period, periodIsTime, stackDepth, branchDepth, depth, disassembler, chosen);
    }

    public static Itrace parse(String text) {
        Set<Choice> choices = EnumSet.noneOf(Choice.class);
        long period = DEFAULT_PERIOD_NANOSECONDS;
        boolean periodIsTime = true;
        int stackDepth = 0;
        int branchDepth = 0;
        Trace.Depth depth = Trace.Depth.FLOW;
        Matcher part = Pattern.compile("i(?:(\\d{1,12})(i|ms|us|ns)?)?|[gl](\\d{1,4})?|[bcrexwpIqZ, ]")
                .matcher(text);
        for (int at = 0; at < text.length(); at = part.end()) {
            if (!part.region(at, text.length()).lookingAt()) {
                throw new PugmarkException(
                        "--itrace=" + text + ": '" + text.substring(at)
                                + "' is not supported. Choose from i[N{i,ms,us,ns}], b, c, r, e, g[N], l[N], x, w, p, I, q and Z");
            }
            switch (text.charAt(at)) {
                case 'i' -> {
                    choices.add(Choice.INSTRUCTIONS);
                    if (part.group(1) != null) {
                        String unit = Objects.requireNonNullElse(part.group(2), "ns");
                        period = Long.parseLong(part.group(1))
                                * (unit.equals("ms") ? 1_000_000 : unit.equals("us") ? 1000 : 1);
                        periodIsTime = !unit.equals("i") && period > 0;
                        period = Math.max(period, 1);
                    }
                }
                case 'g' -> stackDepth = depthOf(part.group(3), 16, text);
                case 'l' -> branchDepth = depthOf(part.group(3), 64, text);
                case 'q' -> depth = depth == Trace.Depth.FLOW ? Trace.Depth.ADDRESSES : Trace.Depth.SYNC_POINTS;
                case 'b' -> choices.add(Choice.BRANCHES);
                case 'c' -> choices.add(Choice.CALLS);
                case 'r' -> choices.add(Choice.RETURNS);
                case 'e' -> choices.add(Choice.ERRORS);
                case 'x' -> choices.add(Choice.TRANSACTIONS);
                case 'w' -> choices.add(Choice.WRITES);
                case 'p' -> choices.add(Choice.POWER);
                case 'I' -> choices.add(Choice.CONTROL_FLOW);
                case 'Z' -> choices.add(Choice.NO_TIMES);
                default -> {}
            }
        }
        if (choices.isEmpty() || choices.equals(Set.of(Choice.NO_TIMES))) {
            choices.add(Choice.INSTRUCTIONS);
        }
        return new Itrace(
                choices, period, periodIsTime, stackDepth, branchDepth, depth, Disassembler.BYTES, Parts.NONE);
    }

    private static int depthOf(@Nullable String digits, int standard, String text) {
        int depth = digits == null ? standard : Integer.parseInt(digits);
        if (depth < 1 || depth > MAX_DEPTH) {
            throw new PugmarkException("--itrace=" + text + ": g and l take a number from 1 to " + MAX_DEPTH);
        }
        return depth;
    }

    public boolean has(Choice choice) {
        return choices.contains(choice);
    }

    public boolean wants(TraceSample.Kind kind) {
        return switch (kind) {
            case INSTRUCTION -> has(Choice.EXACT) || has(Choice.INSTRUCTIONS);
            case BRANCH -> has(Choice.BRANCHES) || has(Choice.CALLS) || has(Choice.RETURNS);
            case TRANSACTION -> has(Choice.TRANSACTIONS);
            case WRITE -> has(Choice.WRITES);
            case FREQUENCY, WAIT, POWER_ENTRY, EXECUTION_STOP, POWER_EXIT -> has(Choice.POWER);
            case CONTROL_FLOW -> has(Choice.CONTROL_FLOW);
            case ERROR -> has(Choice.ERRORS);
        };
    }

    public Itrace with(Choice choice, boolean isWanted) {
        Set<Choice> changed = EnumSet.of(choice);
        changed.addAll(choices);
        if (!isWanted) {
            changed.remove(choice);
        }
        return new Itrace(changed, period, periodIsTime, stackDepth, branchDepth, depth, disassembler, parts);
    }

    public Itrace with(Disassembler chosen) {
        return new Itrace(choices, period, periodIsTime, stackDepth, branchDepth, depth, chosen, parts);
    }
}
