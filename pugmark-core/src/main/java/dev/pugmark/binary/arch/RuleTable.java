package dev.pugmark.binary.arch;

import org.jspecify.annotations.Nullable;

/** A table of rules by link-time address. Its methods throw {@link DamagedInputException} where it is damaged. */
public interface RuleTable {
    @Nullable
    Rule ruleAt(long address);

    /** Visits all rows, function by function. */
    void forEachRow(RowVisitor visitor);

    /** Receives rows. */
    @FunctionalInterface
    interface RowVisitor {
        /** The rule holds from {@code start} up to, and without, {@code end}. */
        void visit(long start, long end, Rule rule);
    }
}
