package dev.pugmark.analysis.profile;

import dev.pugmark.base.bytes.HeapLimit;
import java.util.Arrays;

/** Stacks with shared outer frames stored once. A node is a number, larger than its parent's; 0 is the root. */
public final class CallTree {
    public static final int ROOT = 0;

    /** Most nodes have one child, made just after them. It is found here, without a miss in the cache. */
    private int[] firstChildren;

    /** The later children. Two longs a slot, the key and its node, so that a look-up touches one cache line. */
    private long[] slots = new long[1 << 10];

    private int laterChildren;

    /** For each node, its parent in the upper half and its label in the lower. */
    private long[] keys;

    private int size = 1;
    private boolean isFrozen;

    /** It grows past the expected number of nodes if it must. */
    public CallTree(int expected) {
        firstChildren = new int[expected + 1];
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

    /** Frees what only {@link #child} needs, which must not be called again. */
    public void freeze() {
        firstChildren = new int[0];
        slots = new long[0];
        isFrozen = true;
        keys = keys.length - size > size / 8 ? Arrays.copyOf(keys, size) : keys;
    }

    /** The child with this label, which is made if there is none. */
    public int child(int parent, int label) {
        long key = (long) parent << 32 | Integer.toUnsignedLong(label);
        if (parent >= firstChildren.length) {
            if (isFrozen) {
                throw new IllegalStateException("the tree is frozen");
            }
            firstChildren = Arrays.copyOf(firstChildren, Math.max(parent + 1, grown(firstChildren.length)));
        }
        int first = firstChildren[parent];
        if (first == ROOT) {
            firstChildren[parent] = size;
            return add(key);
        }
        return keys[first] == key ? first : laterChild(key);
    }

    private int laterChild(long key) {
        int slot = find(slots, key);
        if (slots[slot + 1] != ROOT) {
            return (int) slots[slot + 1];
        }
        slots[slot] = key;
        slots[slot + 1] = size;
        if (++laterChildren * 3L > slots.length) {
            grow();
        }
        return add(key);
    }

    private int add(long key) {
        HeapLimit.STACK_NODES.check(size);
        if (size == keys.length) {
            keys = Arrays.copyOf(keys, grown(size));
        }
        keys[size] = key;
        return size++;
    }

    /** A large array and its double would not fit beside each other. */
    private static int grown(int length) {
        return length + (length < 1 << 20 ? length : length / 4);
    }

    private void grow() {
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
