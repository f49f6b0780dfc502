package dev.pugmark.export.text.flow;

import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.trace.calls.CallAnatomy;
import dev.pugmark.trace.calls.Durations;
import java.io.OutputStream;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** Prints how long a function's calls took, and what made some of them differ from the median one. */
final class DurationListing {
    private static final int MOST_CAUSES = 10;
    private static final int WIDTH = 14;

    private final String function;
    private final Durations durations;
    private final boolean hasTimes;
    private final TextBuffer text = new TextBuffer();
    private boolean showsTime;
    private boolean showsCycles;

    DurationListing(String function, Durations durations, boolean hasTimes) {
        this.function = function;
        this.durations = durations;
        this.hasTimes = hasTimes;
        showsTime = hasTimes;
        for (int rank = 0; rank < durations.count(); rank++) {
            showsTime |= durations.cost(rank).time() != 0;
            showsCycles |= durations.cost(rank).cycles() != 0;
        }
    }

    /** The number of the median call; 0 if no call was seen whole. */
    long typical() {
        return durations.count() == 0 ? 0 : durations.number(durations.rankAt(50));
    }

    /** The function was entered {@code inner} more times inside its own calls. */
    void print(List<Long> chosen, long inner, CallAnatomy.Collector anatomies, OutputStream out) {
        summary();
        if (inner > 0) {
            text.put("# Not ranked: " + Numbers.count(inner, "call") + " in the trace inside another call of ");
            text.name(function).put('\n');
        }
        CallAnatomy typical = anatomies.of(typical());
        for (long number : chosen) {
            CallAnatomy call = anatomies.of(number);
            if (call != null && typical != null) {
                compare(number, call, typical);
                text.flushIfLarge(out);
            }
        }
        text.flushTo(out);
    }

    private void summary() {
        int count = durations.count();
        text.put("# ").name(function).put(": " + Numbers.count(count, "complete call") + "\n");
        if (count > 0) {
            heading("call");
            rank("fastest", count - 1);
            rank("median", durations.rankAt(50));
            rank("90%", durations.rankAt(90));
            rank("99%", durations.rankAt(99));
            rank("slowest", 0);
            Durations.Cost sum = Durations.Cost.NOTHING;
            for (int rank = 0; rank < count; rank++) {
                sum = sum.plus(durations.cost(rank));
            }
            cost(new Durations.Cost(sum.time() / count, sum.cycles() / count, sum.instructions() / count), false)
                    .put("  mean\n");
            cost(sum, false).put("  total\n");
            long other = durations.slowestBeforeJumps();
            if (other != 0 && durations.timeBeforeJumps() < durations.cost(0).time() && other != durations.number(0)) {
                text.put("# These include what a call jumped to. Without that, as in SQL's duration, the slowest is ");
                name(other).put(", with " + durations.timeBeforeJumps() + (hasTimes ? " ns\n" : " ticks\n"));
            }
        }
        Map<Long, Durations.Cost> others = durations.incomplete();
        if (!others.isEmpty()) {
            Map.Entry<Long, Durations.Cost> longest = Collections.max(others.entrySet(), Map.Entry.comparingByValue());
            text.put("# Left out: " + Numbers.count(others.size(), "call")
                    + " with a gap, or without a start or a return in the trace. The longest is ");
            name(longest.getKey()).put(", of which " + describe(longest.getValue()) + " were seen\n");
        }
    }

    private void rank(String label, int rank) {
        cost(durations.cost(rank), false).put("  ").put(label).put(", ");
        name(durations.number(rank)).put('\n');
    }

    private void compare(long number, CallAnatomy call, CallAnatomy typical) {
        text.put("\n# ");
        name(number).put(": " + describe(call.cost()));
        if (hasTimes) {
            text.put(", at " + Numbers.seconds(call.start(), true));
        }
        text.put(call.task().tid() == -1 ? "" : ", thread " + call.task().tid());
        if (number == typical()) {
            text.put(". It is the median call\n");
            return;
        }
        text.put(". Beyond the median call:\n");
        heading("times (median)  cause");
        List<CallAnatomy.Excess> causes = call.beyond(typical);
        int shown = causes.size() > MOST_CAUSES + 1 ? MOST_CAUSES : causes.size();
        for (CallAnatomy.Excess cause : causes.subList(0, shown)) {
            cost(cause.cost(), true).put(Numbers.padded(cause.count() + " (" + cause.typicalCount() + ")", 16, ' '));
            text.put("  ").name(cause.cause()).put('\n');
        }
        if (shown < causes.size()) {
            Durations.Cost rest = Durations.Cost.NOTHING;
            for (CallAnatomy.Excess cause : causes.subList(shown, causes.size())) {
                rest = rest.plus(cause.cost());
            }
            cost(rest, true).repeat(' ', 18).put(causes.size() - shown + " other causes\n");
        }
        cost(call.cost().minus(typical.cost()), true).repeat(' ', 18).put("in all\n");
    }

    private void heading(String last) {
        text.put(showsTime ? Numbers.padded(hasTimes ? "ns" : "ticks", WIDTH, ' ') : "")
                .put(showsCycles ? Numbers.padded("cycles", WIDTH, ' ') : "")
                .put(Numbers.padded("instructions", WIDTH, ' '))
                .put("  " + last + "\n");
    }

    private TextBuffer cost(Durations.Cost cost, boolean isSigned) {
        return text.put(showsTime ? cell(cost.time(), isSigned) : "")
                .put(showsCycles ? cell(cost.cycles(), isSigned) : "")
                .put(cell(cost.instructions(), isSigned));
    }

    private static String cell(long value, boolean isSigned) {
        return Numbers.padded((isSigned && value > 0 ? "+" : "") + value, WIDTH, ' ');
    }

    private String describe(Durations.Cost cost) {
        return (showsTime ? cost.time() + (hasTimes ? " ns, " : " ticks, ") : "")
                + (showsCycles ? Numbers.count(cost.cycles(), "cycle") + ", " : "")
                + Numbers.count(cost.instructions(), "instruction");
    }

    private TextBuffer name(long number) {
        return text.name(function).put(":" + number);
    }
}
