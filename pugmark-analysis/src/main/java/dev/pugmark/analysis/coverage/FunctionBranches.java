package dev.pugmark.analysis.coverage;

import dev.pugmark.analysis.branches.BinaryCode;
import dev.pugmark.binary.dwarf.LineRow;
import dev.pugmark.trace.flow.Block;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The branches in the code of one function, whether or not it ran. Addresses are link-time. */
final class FunctionBranches {
    private final SortedSet<Long> conditional = new TreeSet<>();
    private final LongOpenHashSet targets = new LongOpenHashSet();

    /** Those that the instruction before cannot lead to. */
    private final LongOpenHashSet afterJumps = new LongOpenHashSet();

    /** {@code bias} leads from an address to its offset. Without code there are no branches. */
    FunctionBranches(@Nullable BinaryCode code, long bias, List<LineRow> rows) {
        if (code == null) {
            return;
        }
        Block block = null;
        for (LineRow row : rows) {
            // Every row starts an instruction, which puts the reading right again after padding or data.
            long at = row.address() + bias;
            while (at < row.end() + bias) {
                block = block != null && block.indexOf(at) >= 0 ? block : code.blockAt(at);
                if (block == null) {
                    break;
                } else if (block.last < row.end() + bias) {
                    note(block, bias);
                }
                at = block.end;
            }
        }
    }

    private void note(Block block, long bias) {
        switch (block.kind) {
            case CONDITIONAL -> {
                conditional.add(block.last - bias);
                targets.add(block.target - bias);
            }
            case JUMP -> {
                targets.add(block.target - bias);
                afterJumps.add(block.end - bias);
            }
            case RETURN, INDIRECT_JUMP -> afterJumps.add(block.end - bias);
            default -> {}
        }
    }

    Set<Long> conditionalIn(LineRow row) {
        return row.address() < row.end() ? conditional.subSet(row.address(), row.end()) : Set.of();
    }

    /** Whether both a jump and the instruction before lead there. */
    boolean isJoin(long address) {
        return targets.contains(address) && !afterJumps.contains(address);
    }
}
