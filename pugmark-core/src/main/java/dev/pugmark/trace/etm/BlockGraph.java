package dev.pugmark.trace.etm;

import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.trace.flow.ArmBlocks;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.BlockReader;
import dev.pugmark.trace.flow.Code;
import it.unimi.dsi.fastutil.objects.Object2IntOpenHashMap;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Where an E and an N atom lead from each block, as numbers in one small array. Following them takes no branch that
 * could be mispredicted, and little of the cache. It belongs to one thread, and lasts from chunk to chunk.
 */
@SuppressWarnings("ReferenceEquality") // Blocks, their code and their readers are unique.
final class BlockGraph {
    /** As a link: not looked at yet. No node has this number. */
    static final int UNKNOWN = 0;
    /** As a link: an address must follow. */
    static final int INDIRECT = -1;
    /** As a link: more has to be done than moving on. */
    static final int SPECIAL = -2;
    /** A node is the index of its link for N. That for E follows, and then this. */
    static final int INSTRUCTIONS = 2;

    private static final int NODE_SIZE = 3;
    private static final int FIRST_NODES = 1 << 10;
    /** With more it starts afresh, so that it does not keep code alive for ever. */
    private static final int MAX_NODES = 1 << 17;

    private static final int TARGET_BITS = 14;

    /** How many slots in a row a target can be in. With one, two busy targets would keep evicting each other. */
    private static final int WAYS = 4;

    private static final int SLOTS = (1 << TARGET_BITS) + WAYS;

    int[] links = new int[FIRST_NODES * NODE_SIZE];

    private Block[] blocks = new Block[FIRST_NODES];
    private final Object2IntOpenHashMap<Block> nodes = new Object2IntOpenHashMap<>();
    private final boolean usesReturnStack;
    // A cache of the nodes that addresses have led to.
    private final long[] targetKeys = new long[SLOTS];
    private final @Nullable Code[] targetCodes = new Code[SLOTS];
    private final int[] targetNodes = new int[SLOTS];

    BlockGraph(boolean usesReturnStack) {
        this.usesReturnStack = usesReturnStack;
    }

    Block blockOf(int node) {
        return blocks[node / NODE_SIZE];
    }

    /** Numbers that were given out before may be void after it. */
    int enter(Block block) {
        long key = keyOf(block.start, block.reader);
        int node = find(key, block.code);
        if (node == UNKNOWN || nodes.size() >= MAX_NODES) {
            if (nodes.size() >= MAX_NODES) {
                clear();
            }
            node = nodeOf(block);
            int slot = freeSlotFor(key);
            targetKeys[slot] = key;
            targetCodes[slot] = block.code;
            targetNodes[slot] = node;
        }
        return node;
    }

    /** A block that has been entered lately; else {@link #UNKNOWN}. */
    int find(long key, Code code) {
        int first = slotOf(key);
        int slot = first;
        while (targetKeys[slot] != key || targetCodes[slot] != code) {
            if (++slot == first + WAYS) {
                return UNKNOWN;
            }
        }
        return targetNodes[slot];
    }

    /** The first of them, if all are taken. */
    private int freeSlotFor(long key) {
        int first = slotOf(key);
        for (int slot = first; slot < first + WAYS; slot++) {
            if (targetCodes[slot] == null) {
                return slot;
            }
        }
        return first;
    }

    /** The low bits of an address, which are 0, have room for the instruction set. */
    static long keyOf(long address, BlockReader reader) {
        return address ^ (reader == ArmBlocks.A64 ? 0 : reader == ArmBlocks.T32 ? 1 : 2);
    }

    /** Fills in a link that is {@link #UNKNOWN}. */
    void explore(int node, boolean isTaken) {
        Block at = blockOf(node);
        boolean isPlain = at.effect == Block.Effect.NONE
                && (at.kind == BranchKind.CONDITIONAL
                        || (isTaken && at.kind != BranchKind.NONE && (at.kind == BranchKind.JUMP || !usesReturnStack)));
        Block next = !isPlain || !at.kind.isDirect() ? null : isTaken ? at.taken() : at.following();
        int link = next != null ? nodeOf(next) : isPlain && !at.kind.isDirect() ? INDIRECT : SPECIAL;
        links[node + (isTaken ? 1 : 0)] = link;
    }

    private int nodeOf(Block block) {
        int node = nodes.getInt(block);
        if (node == UNKNOWN) {
            int index = nodes.size() + 1;
            if (index == blocks.length) {
                blocks = Arrays.copyOf(blocks, 2 * index);
                links = Arrays.copyOf(links, 2 * index * NODE_SIZE);
            }
            node = index * NODE_SIZE;
            blocks[index] = block;
            links[node + INSTRUCTIONS] = block.count;
            nodes.put(block, node);
        }
        return node;
    }

    private void clear() {
        nodes.clear();
        Arrays.fill(targetCodes, null);
        blocks = new Block[FIRST_NODES];
        links = new int[FIRST_NODES * NODE_SIZE];
    }

    private static int slotOf(long key) {
        return (int) ((key * 0x9e3779b97f4a7c15L) >>> (Long.SIZE - TARGET_BITS));
    }
}
