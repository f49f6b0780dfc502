package dev.pugmark.recording.perfdata;

import dev.pugmark.base.bytes.Cursor;
import java.util.BitSet;
import java.util.Map;
import java.util.TreeMap;

/** Which NUMA node a physical address belongs to, from the header's MEM_TOPOLOGY section. */
public final class MemoryNodes {
    private static final MemoryNodes UNKNOWN = new MemoryNodes(1, Map.of());

    private final long blockSize;
    private final Map<Long, BitSet> blocksByNode;

    private MemoryNodes(long blockSize, Map<Long, BitSet> blocksByNode) {
        this.blockSize = blockSize;
        this.blocksByNode = blocksByNode;
    }

    static MemoryNodes of(Features features) {
        return features.read(Feature.MEM_TOPOLOGY, MemoryNodes::read, UNKNOWN);
    }

    /** -1 if the recording does not say. */
    public long nodeOf(long physicalAddress) {
        long block = Long.divideUnsigned(physicalAddress, blockSize);
        for (Map.Entry<Long, BitSet> node : blocksByNode.entrySet()) {
            if (block >>> 31 == 0 && node.getValue().get((int) block)) {
                return node.getKey();
            }
        }
        return -1;
    }

    private static MemoryNodes read(Cursor in) {
        in.skip(8); // The version.
        long blockSize = in.i64();
        Map<Long, BitSet> nodes = new TreeMap<>();
        for (int left = in.checkedCount(in.i64(), 24); left > 0; left--) {
            long node = in.i64();
            in.skip(8);
            nodes.put(node, BitSet.valueOf(Header.readIds(in, (in.i64() + 63) >>> 6)));
        }
        return blockSize == 0 ? UNKNOWN : new MemoryNodes(blockSize, nodes);
    }
}
