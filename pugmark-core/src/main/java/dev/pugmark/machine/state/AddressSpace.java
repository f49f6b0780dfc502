package dev.pugmark.machine.state;

import static java.util.Objects.requireNonNull;

import java.util.AbstractList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The mappings of a process or a kernel at one moment. Immutable: it is a treap, and a change shares all but one path
 * with the space before, so that neither a new mapping nor a fork copies the others.
 */
public final class AddressSpace {
    public static final AddressSpace EMPTY = new AddressSpace(null);

    private static final class Node {
        final Mapping mapping;
        final long start;
        final long end;
        final int priority;
        final int size;
        final @Nullable Node below;
        final @Nullable Node above;

        Node(Mapping mapping, int priority, @Nullable Node below, @Nullable Node above) {
            this.mapping = mapping;
            this.priority = priority;
            this.below = below;
            this.above = above;
            start = ordered(mapping.start());
            end = ordered(mapping.end());
            size = sizeOf(below) + 1 + sizeOf(above);
        }

        Node with(@Nullable Node newBelow, @Nullable Node newAbove) {
            return newBelow == below && newAbove == above ? this : new Node(mapping, priority, newBelow, newAbove);
        }
    }

    private final @Nullable Node root;

    private AddressSpace(@Nullable Node root) {
        this.root = root;
    }

    /** By address. */
    public List<Mapping> mappings() {
        return new AbstractList<>() {
            @Override
            public int size() {
                return sizeOf(root);
            }

            @Override
            public Mapping get(int index) {
                return at(requireNonNull(root), Objects.checkIndex(index, size()));
            }
        };
    }

    public @Nullable Mapping find(long address) {
        long key = ordered(address);
        for (Node node = root; node != null; node = key < node.start ? node.below : node.above) {
            if (key >= node.start && key < node.end) {
                return node.mapping;
            }
        }
        return null;
    }

    /** The index of the mapping that holds the address, or of the next one. */
    public int indexAtOrAfter(long address) {
        long key = ordered(address);
        int index = 0;
        for (Node node = root; node != null; node = node.end > key ? node.below : node.above) {
            index += node.end > key ? 0 : sizeOf(node.below) + 1;
        }
        return index;
    }

    /** With {@code mapping}, or a hole if that is null, in the place of whatever was in {@code [start, end)}. */
    AddressSpace replacing(long start, long end, @Nullable Mapping mapping) {
        Node lower = mapping == null ? before(root, start) : join(before(root, start), leaf(mapping));
        return new AddressSpace(join(lower, from(root, end)));
    }

    /** {@code change} keeps a mapping's addresses, or gives null to remove it. */
    AddressSpace changing(Function<Mapping, @Nullable Mapping> change) {
        Node changed = change(root, change);
        return changed == root ? this : new AddressSpace(changed);
    }

    @SuppressWarnings("ReferenceEquality") // The same object means that nothing need be copied.
    private static @Nullable Node change(@Nullable Node node, Function<Mapping, @Nullable Mapping> change) {
        if (node == null) {
            return null;
        }
        Node below = change(node.below, change);
        Node above = change(node.above, change);
        Mapping mapping = change.apply(node.mapping);
        if (mapping == null) {
            return join(below, above);
        }
        return mapping == node.mapping ? node.with(below, above) : new Node(mapping, node.priority, below, above);
    }

    private static @Nullable Node before(@Nullable Node node, long address) {
        if (node == null) {
            return null;
        } else if (node.start >= ordered(address)) {
            return before(node.below, address);
        } else if (node.end > ordered(address)) {
            return join(node.below, leaf(node.mapping.narrowed(node.mapping.start(), address)));
        }
        return node.with(node.below, before(node.above, address));
    }

    private static @Nullable Node from(@Nullable Node node, long address) {
        if (node == null) {
            return null;
        } else if (node.end <= ordered(address)) {
            return from(node.above, address);
        } else if (node.start < ordered(address)) {
            return join(leaf(node.mapping.narrowed(address, node.mapping.end())), node.above);
        }
        return node.with(from(node.below, address), node.above);
    }

    private static @Nullable Node join(@Nullable Node lower, @Nullable Node upper) {
        if (lower == null || upper == null) {
            return lower == null ? upper : lower;
        }
        return lower.priority >= upper.priority
                ? lower.with(lower.below, join(lower.above, upper))
                : upper.with(join(lower, upper.below), upper.above);
    }

    /** The priority decides only the shape, which no input can then make deep. */
    private static Node leaf(Mapping mapping) {
        return new Node(mapping, ThreadLocalRandom.current().nextInt(), null, null);
    }

    private static Mapping at(Node node, int index) {
        int rest = index - sizeOf(node.below);
        if (rest == 0) {
            return node.mapping;
        }
        return rest < 0 ? at(requireNonNull(node.below), index) : at(requireNonNull(node.above), rest - 1);
    }

    private static int sizeOf(@Nullable Node node) {
        return node == null ? 0 : node.size;
    }

    /** Signed numbers in the order of the unsigned addresses. */
    private static long ordered(long address) {
        return address + Long.MIN_VALUE;
    }
}
