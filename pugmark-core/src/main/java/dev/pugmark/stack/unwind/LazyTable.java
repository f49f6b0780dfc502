package dev.pugmark.stack.unwind;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.binary.arch.Rule;
import dev.pugmark.binary.arch.RuleTable;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A table that is opened on first use. Safe for use by many threads. */
final class LazyTable {

    private final Supplier<@Nullable RuleTable> opener;
    private final String file;
    private final String section;
    private final Consumer<Finding> warnings;
    private final AtomicBoolean hasWarned = new AtomicBoolean();
    private volatile boolean isOpen;
    private @Nullable RuleTable table;
    private @Nullable DamagedInputException damage;

    LazyTable(Supplier<@Nullable RuleTable> opener, String file, String section, Consumer<Finding> warnings) {
        this.file = file;
        this.section = section;
        this.opener = opener;
        this.warnings = warnings;
    }

    /** Null if there is none, or it is of an unknown version. Throws if its header is damaged. */
    @Nullable
    RuleTable table() {
        if (!isOpen) {
            open();
        }
        if (damage != null) {
            throw damage;
        }
        return table;
    }

    @Nullable
    Rule ruleAt(long address) {
        RuleTable opened = table();
        try {
            return opened == null ? null : opened.ruleAt(address);
        } catch (DamagedInputException e) {
            warnOfDamage();
            throw e;
        }
    }

    private synchronized void open() {
        if (isOpen) {
            return;
        }
        try {
            table = opener.get();
        } catch (DamagedInputException e) {
            damage = e;
            warnOfDamage();
        } catch (PugmarkException unknownVersion) {
            warnings.accept(FindingKind.DAMAGED_FILE
                    .about(file, unknownVersion.getMessage())
                    .consequence("; the other unwind methods are used"));
        }
        isOpen = true;
    }

    /** Gives no offset: which one is met first depends on the order of threads. */
    private void warnOfDamage() {
        if (!hasWarned.getAndSet(true)) {
            warnings.accept(FindingKind.DAMAGED_FILE
                    .that(file, ": " + section + " is damaged")
                    .remedy("; 'pugmark unwind-info' on that file says where"));
        }
    }
}
