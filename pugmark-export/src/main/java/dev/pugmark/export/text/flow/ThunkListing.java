package dev.pugmark.export.text.flow;

import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.TextBuffer;
import dev.pugmark.trace.calls.ThunkCosts;
import dev.pugmark.trace.flow.Flow;
import java.io.OutputStream;

/** Prints what a flow spent in thunks. */
final class ThunkListing {
    private ThunkListing() {}

    static void print(Flow flow, OutputStream out) {
        ThunkCosts costs = new ThunkCosts(flow);
        TextBuffer text = new TextBuffer().put("instructions    share     passes  kind             thunk\n");
        long sum = 0;
        for (ThunkCosts.Row row : costs.rows()) {
            sum += row.instructions;
            putCost(text, row.instructions, costs)
                    .decimal(row.passes, 11)
                    .put("  ")
                    .put(row.kind.label());
            text.repeat(' ', 17 - row.kind.label().length()).name(row.name).put('\n');
        }
        putCost(text, sum, costs).put("  in all, of " + Numbers.count(costs.instructions(), "instruction") + "\n");
        text.flushTo(out);
    }

    private static TextBuffer putCost(TextBuffer text, long instructions, ThunkCosts all) {
        return text.decimal(instructions, 12)
                .put(Numbers.padded(Numbers.percent(instructions, all.instructions()), 9, ' '));
    }
}
