package dev.pugmark.binary.cfi;

import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.arch.RuleTable;
import java.util.Arrays;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The rows of one frame description entry. Immutable. */
final class FunctionRows {
    private final long start;
    private final long[] ends;
    private final Rule[] rules;

    FunctionRows(FrameSection.Fde fde, RowMachine machine, UnaryOperator<Rule> sharing) {
        long[] foundEnds = new long[16];
        Rule[] foundRules = new Rule[16];
        int count = 0;
        long rowStart = fde.start();
        while (rowStart < fde.end()) {
            long end = Math.min(machine.nextRow(), fde.end());
            if (end > rowStart) {
                if (count == foundEnds.length) {
                    foundEnds = Arrays.copyOf(foundEnds, count * 2);
                    foundRules = Arrays.copyOf(foundRules, count * 2);
                }
                foundEnds[count] = end;
                foundRules[count++] = sharing.apply(machine.rule());
                rowStart = end;
            }
        }
        start = fde.start();
        ends = Arrays.copyOf(foundEnds, count);
        rules = Arrays.copyOf(foundRules, count);
    }

    int size() {
        return ends.length;
    }

    @Nullable
    Rule ruleAt(long address) {
        int found = Arrays.binarySearch(ends, address);
        int row = found >= 0 ? found + 1 : -found - 1;
        return address < start || row == ends.length ? null : rules[row];
    }

    void forEachRow(RuleTable.RowVisitor visitor) {
        for (int i = 0; i < ends.length; i++) {
            visitor.visit(i == 0 ? start : ends[i - 1], ends[i], rules[i]);
        }
    }
}
