package dev.pugmark.trace.flow;

import dev.pugmark.binary.isa.BranchKind;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.List;

/**
 * Where a few branch bits lead from a block, remembered so that they can be taken at once. It ends after the last bit,
 * or before a block that needs more than a bit, and stays inside one {@link Code}.
 */
public final class Shortcut {
    public static final int MAX_BITS = 6;

    private static final int MAX_BLOCKS = 32;

    /** Of the calls on the way, in order. */
    public final long[] returnAddresses;

    public final int usedBits;
    /** Where it ends. */
    public final Block end;

    final Block[] blocks;
    final long[] targets;
    final int instructions;

    /** The oldest bit is the highest of {@code count}. */
    Shortcut(Block start, int bits, int count) {
        List<Block> passed = new ArrayList<>();
        LongArrayList went = new LongArrayList();
        LongArrayList returns = new LongArrayList();
        int used = 0;
        int sum = 0;
        Block at = start;
        while (used < count && passed.size() < MAX_BLOCKS && (at.kind == BranchKind.NONE || at.kind.isDirect())) {
            boolean isConditional = at.kind == BranchKind.CONDITIONAL;
            boolean branches = isConditional ? (bits >> (count - used - 1) & 1) != 0 : at.kind != BranchKind.NONE;
            Block next = branches ? at.taken() : at.following();
            if (next == null) {
                break;
            }
            if (at.isNearCall()) {
                returns.add(at.end);
            }
            passed.add(at);
            went.add(branches ? at.target : FlowBatch.NOT_TAKEN);
            used += isConditional ? 1 : 0;
            sum += at.count;
            at = next;
        }
        blocks = passed.toArray(new Block[0]);
        targets = went.toLongArray();
        returnAddresses = returns.toLongArray();
        usedBits = used;
        instructions = sum;
        end = at;
    }
}
