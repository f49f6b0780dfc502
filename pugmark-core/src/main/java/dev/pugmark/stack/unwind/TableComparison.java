package dev.pugmark.stack.unwind;

import dev.pugmark.binary.arch.Architecture;
import dev.pugmark.binary.arch.RegisterRule;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.arch.RuleTable;
import dev.pugmark.binary.cfi.ExpressionMachine;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Finds where a binary's SFrame and its call frame information give different callers. */
final class TableComparison {
    /** A row with an expression is compared byte by byte, as far as this. */
    private static final int MAX_COMPUTED_ROW = 1 << 16;

    record Difference(long start, long end, Rule sframe, Rule cfi) {}

    private final Architecture arch;
    private final List<Difference> differences = new ArrayList<>();
    private long comparedBytes;

    /** {@code cfi} gives the rule that counts, from any of {@code cfiTables}. */
    TableComparison(
            Architecture arch, RuleTable sframe, LongFunction<@Nullable Rule> cfi, @Nullable RuleTable... cfiTables) {
        this.arch = arch;
        TreeSet<Long> cuts = new TreeSet<>();
        for (RuleTable table : cfiTables) {
            if (table != null) {
                table.forEachRow((start, end, _) -> cuts.addAll(List.of(start, end)));
            }
        }
        sframe.forEachRow((start, end, rule) -> {
            long from = start;
            while (from < end) {
                Rule other = cfi.apply(from);
                Long cut = cuts.higher(from);
                boolean varies = other != null && other.cfa().isComputed() && from - start < MAX_COMPUTED_ROW;
                long to = varies ? from + 1 : cut == null ? end : Math.min(cut, end);
                if (other != null) {
                    compare(from, to, rule, other);
                }
                from = to;
            }
        });
    }

    List<Difference> differences() {
        return differences;
    }

    long comparedBytes() {
        return comparedBytes;
    }

    private void compare(long start, long end, Rule sframe, Rule cfi) {
        comparedBytes += end - start;
        if (agree(sframe, cfi, new Probe(start))) {
            return;
        }
        Difference last = differences.isEmpty() ? null : differences.getLast();
        boolean extendsLast = last != null && last.end == start && last.sframe.equals(sframe) && last.cfi.equals(cfi);
        differences.add(new Difference(extendsLast ? differences.removeLast().start : start, end, sframe, cfi));
    }

    private static boolean agree(Rule sframe, Rule cfi, Probe probe) {
        if (sframe.isOutermost() || cfi.isOutermost()) {
            return sframe.isOutermost() == cfi.isOutermost();
        }
        return sframe.isReturnSigned() == cfi.isReturnSigned()
                && probe.outcome(sframe).equals(probe.outcome(cfi));
    }

    /** A made-up frame in which all registers and words differ, so that rules can be compared by what they give. */
    private final class Probe implements ExpressionMachine.Context {
        private final long address;

        Probe(long address) {
            this.address = address;
        }

        List<Long> outcome(Rule rule) {
            long cfa = evaluate(rule.cfa(), 0);
            return List.of(cfa, evaluate(rule.returnAddress(), cfa), evaluate(rule.framePointer(), cfa));
        }

        private long evaluate(RegisterRule location, long cfa) {
            long sum = (location.base() == RegisterRule.CFA ? cfa : register(location.base())) + location.offset();
            return switch (location.kind()) {
                case UNCHANGED, UNDEFINED -> register(arch.framePointer());
                case UNKNOWN -> register(Architecture.NO_REGISTER);
                case VALUE -> sum;
                case SAVED -> memory(sum, 8) + location.addend();
                case COMPUTED_VALUE -> new ExpressionMachine(this).evaluate(location.expression(), cfa);
                case COMPUTED_SAVED -> memory(new ExpressionMachine(this).evaluate(location.expression(), cfa), 8);
            };
        }

        private long register(int register) {
            return register == arch.programCounter() ? address : (register + 3L) << 40;
        }

        @Override
        public long dwarfRegister(long number) {
            return register(arch.register(number));
        }

        @Override
        public long memory(long at, int size) {
            return at * 0x9e3779b97f4a7c15L;
        }
    }
}
