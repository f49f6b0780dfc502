package dev.pugmark.export.text.script;

import dev.pugmark.machine.state.AddressSpace;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.samples.Itrace;
import org.jspecify.annotations.Nullable;

/** The text of recent branches, after the columns of thread and time. A trace takes the same few again and again. */
@SuppressWarnings("ReferenceEquality") // Another object only means a miss.
final class BranchTexts {
    private static final int BITS = 14;

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Entry(Block block, long target, AddressSpace space, byte[] text) {}

    /** Made when it is first needed, as most recordings have no trace. */
    private @Nullable Entry[] entries = {};

    /** Asks for a trace's branches in runs, unless a filter or a field has to look at each. */
    static AnalysisOptions withRuns(AnalysisOptions options, FieldChoice fields) {
        boolean isPossible = options.itrace().has(Itrace.Choice.BRANCHES)
                && options.filter().dsos().isEmpty()
                && options.filter().symbols().isEmpty()
                && !fields.names(Field.IPC)
                && !fields.names(Field.MISC);
        return isPossible ? options.with(options.itrace().with(Itrace.Choice.BRANCH_RUNS, true)) : options;
    }

    /** Null if it is not known. */
    byte @Nullable [] get(Block block, long target, AddressSpace space) {
        Entry entry = entries.length == 0 ? null : entries[slotOf(block, target)];
        return entry != null && entry.block == block && entry.target == target && entry.space == space
                ? entry.text
                : null;
    }

    void put(Block block, long target, AddressSpace space, byte[] text) {
        if (entries.length == 0) {
            entries = new Entry[1 << BITS];
        }
        entries[slotOf(block, target)] = new Entry(block, target, space, text);
    }

    private static int slotOf(Block block, long target) {
        return (int) (((block.start * 31 + target) * 0x9e3779b97f4a7c15L) >>> (64 - BITS));
    }
}
