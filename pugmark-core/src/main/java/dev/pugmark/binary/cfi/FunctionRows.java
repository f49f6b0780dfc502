package dev.pugmark.binary.cfi;

import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.arch.RuleTable;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The rows of one frame description entry. Immutable. */
final class FunctionRows {
    private final long start;
    private final long[] ends;
    private final Rule[] rules;
    private final int size;

    FunctionRows(FrameSection.Fde fde, RowMachine machine) {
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
                foundRules[count++] = machine.rule();
                rowStart = end;
            }
        }
        start = fde.start();
        ends = foundEnds;
        rules = foundRules;
        size = count;
    }

    int size() {
        return size;
    }

    @Nullable
    Rule ruleAt(long address) {
        int found = Arrays.binarySearch(ends, 0, size, address);
        int row = found >= 0 ? found + 1 : -found - 1;
        return address < start || row == size ? null : rules[row];
    }

    void forEachRow(RuleTable.RowVisitor visitor) {
        for (int i = 0; i < size; i++) {
            visitor.visit(i == 0 ? start : ends[i - 1], ends[i], rules[i]);
        }
    }
}
