package dev.pugmark.trace.pt;

import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.BlockReader;
import dev.pugmark.trace.flow.Code;
import dev.pugmark.trace.flow.FlowBatch;
import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongArrays;
import it.unimi.dsi.fastutil.objects.ObjectArrays;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The ways from a block to the next branch that needs a packet, as numbers in one array. Following them touches little of the
 * cache, and no {@link Block}. A node is the index of its first word. It belongs to one thread, and lasts from chunk to chunk.
 */
@SuppressWarnings("ReferenceEquality") // Code and readers are unique.
final class PathGraph {
    /** As a node or a link: not looked at yet. */
    static final int UNKNOWN = 0;
    /** As a link: it leads out of the code. */
    static final int NOWHERE = -1;

    // The kinds of branch that a path ends in. With OTHER, the path must be walked block by block.
    static final int CONDITIONAL = 0;
    static final int RETURN = 1;
    static final int INDIRECT = 2;
    static final int OTHER = 3;

    // A node's words. The first has its links: that for a branch that is not taken in the lower half.
    static final int SHAPE = 1;
    static final int ADDRESS = 2;
    private static final int FIRST_BLOCK = 3;
    /** Then two words for each call, which are a site: its return address, and its block's index above the node there. */
    static final int CALLS = 4;

    private static final int MOST_BLOCKS = 32;

    long[] words = new long[1 << 12];
    Block[] blocks = new Block[1 << 10];
    /** Where each of the blocks goes; for the last of a path, if it is taken. */
    long[] targets = new long[1 << 10];

    /** The first words stay 0, so that the site {@link #UNKNOWN} has no node. */
    private int size = 2;

    private int blockCount;
    private final IdentityHashMap<BlockReader, IdentityHashMap<Code, Long2IntOpenHashMap>> allNodes =
            new IdentityHashMap<>();
    private Long2IntOpenHashMap nodes = new Long2IntOpenHashMap(0);
    private @Nullable Code nodesCode;
    private @Nullable BlockReader nodesReader;

    static int kindOf(long shape) {
        return (int) shape & 0xff;
    }

    static int callsOf(long shape) {
        return (int) shape >> 8 & 0xff;
    }

    static int blocksOf(long shape) {
        return (int) shape >> 16;
    }

    static int instructionsOf(long shape) {
        return (int) (shape >>> 32);
    }

    int size() {
        return size;
    }

    int firstBlockOf(int node) {
        return (int) words[node + FIRST_BLOCK];
    }

    /** By address, those that have been made so far. */
    Long2IntOpenHashMap nodesIn(Code code, BlockReader reader) {
        if (code != nodesCode || reader != nodesReader) {
            nodes = allNodes.computeIfAbsent(reader, _ -> new IdentityHashMap<>())
                    .computeIfAbsent(code, _ -> new Long2IntOpenHashMap());
            nodesCode = code;
            nodesReader = reader;
        }
        return nodes;
    }

    /** {@link #NOWHERE} if there is no instruction. */
    int nodeAt(Code code, BlockReader reader, long address) {
        if (!code.whyMissing().isEmpty()) {
            return NOWHERE;
        }
        int node = nodesIn(code, reader).get(address);
        if (node == UNKNOWN) {
            Block first = code.blockAt(address, reader);
            if (first == null) {
                return NOWHERE;
            }
            node = add(first);
            nodes.put(address, node);
        }
        return node;
    }

    /** Fills in a link if it is {@link #UNKNOWN}, and says whether it was. */
    boolean explore(int node, int bit) {
        if ((int) (words[node] >>> (Integer.SIZE * bit)) != UNKNOWN) {
            return false;
        }
        Block last = blocks[firstBlockOf(node) + blocksOf(words[node + SHAPE]) - 1];
        int link = nodeAt(last.code, last.reader, bit == 0 ? last.end : last.target);
        words[node] |= Integer.toUnsignedLong(link) << (Integer.SIZE * bit);
        return true;
    }

    /** As {@link #explore}, for the node that a call returns to. */
    boolean exploreSite(int site) {
        if (site == UNKNOWN || (int) words[site + 1] != UNKNOWN) {
            return false;
        }
        Block call = blocks[(int) (words[site + 1] >>> 32)];
        int node = nodeAt(call.code, call.reader, call.end);
        words[site + 1] |= Integer.toUnsignedLong(node);
        return true;
    }

    private int add(Block first) {
        words = LongArrays.grow(words, size + CALLS + 2 * MOST_BLOCKS);
        blocks = ObjectArrays.grow(blocks, blockCount + MOST_BLOCKS);
        targets = LongArrays.grow(targets, blockCount + MOST_BLOCKS);
        int node = size;
        int firstBlock = blockCount;
        long instructions = 0;
        size += CALLS;
        Block at = first;
        while (true) {
            if (at.isNearCall()) {
                words[size++] = at.end;
                words[size++] = (long) blockCount << 32;
            }
            blocks[blockCount] = at;
            targets[blockCount++] = at.kind == BranchKind.NONE ? FlowBatch.NOT_TAKEN : at.target;
            instructions += at.count;
            Block next = !CodeCursor.isSilent(at) ? null : at.kind == BranchKind.NONE ? at.following() : at.taken();
            if (next == null || blockCount - firstBlock == MOST_BLOCKS) {
                break;
            }
            at = next;
        }
        int kind = switch (at.kind) {
            case CONDITIONAL -> CONDITIONAL;
            case RETURN -> RETURN;
            case INDIRECT_JUMP, INDIRECT_CALL -> INDIRECT;
            default -> OTHER;
        };
        int calls = (size - node - CALLS) / 2;
        words[node + SHAPE] = instructions << 32 | (long) (blockCount - firstBlock) << 16 | (long) calls << 8 | kind;
        words[node + ADDRESS] = first.start;
        words[node + FIRST_BLOCK] = firstBlock;
        return node;
    }
}
