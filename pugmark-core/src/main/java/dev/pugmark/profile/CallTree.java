package dev.pugmark.profile;

import dev.pugmark.bytes.HeapLimit;
import java.util.Arrays;

/** Stacks with shared outer frames stored once. A node is a number, larger than its parent's; 0 is the root. */
public final class CallTree {
    public static final int ROOT = 0;

    /** Two longs a slot, the key and its node, so that a look-up touches one cache line. */
    private long[] slots;

    /** For each node, its parent in the upper half and its label in the lower. */
    private long[] keys;

    private int size = 1;

    /** It grows past the expected number of nodes if it must. */
    public CallTree(int expected) {
        slots = new long[Integer.highestOneBit(3 * expected + 3) * 2];
        keys = new long[expected + 1];
    }

    public int size() {
        return size;
    }

    public int parent(int node) {
        return (int) (keys[node] >>> 32);
    }

    public int label(int node) {
        return (int) keys[node];
    }

    /** Whether the labels from the root to the node are {@code labels[from..to)}. */
    boolean hasPath(int node, int[] labels, int from, int to) {
        int at = node;
        int index = to - 1;
        for (; index >= from && at != ROOT && label(at) == labels[index]; index--) {
            at = parent(at);
        }
        return index < from && at == ROOT;
    }

    /** The child with this label, which is made if there is none. */
    public int child(int parent, int label) {
        long key = (long) parent << 32 | Integer.toUnsignedLong(label);
        int slot = find(slots, key);
        int node = (int) slots[slot + 1];
        return node != ROOT ? node : add(slot, key);
    }

    private int add(int slot, long key) {
        if (size == keys.length) {
            keys = Arrays.copyOf(keys, size * 2);
        }
        keys[size] = key;
        slots[slot] = key;
        slots[slot + 1] = size;
        if (size * 3L > slots.length) {
            grow();
        }
        return size++;
    }

    private void grow() {
        HeapLimit.STACK_NODES.check(size);
        long[] larger = new long[slots.length * 2];
        for (int old = 0; old < slots.length; old += 2) {
            if (slots[old + 1] != ROOT) {
                int slot = find(larger, slots[old]);
                larger[slot] = slots[old];
                larger[slot + 1] = slots[old + 1];
            }
        }
        slots = larger;
    }

    private static int find(long[] table, long key) {
        int mask = table.length - 2;
        int slot = (int) ((key * 0x9e3779b97f4a7c15L) >>> 33) & mask;
        while (table[slot + 1] != ROOT && table[slot] != key) {
            slot = (slot + 2) & mask;
        }
        return slot;
    }
}
