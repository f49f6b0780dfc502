package dev.pugmark.trace.etm;

import dev.pugmark.trace.flow.Block;
import org.jspecify.annotations.Nullable;

/**
 * Nearly all of a trace is atoms, and the addresses after indirect branches. This follows them through a {@link
 * BlockGraph}, and leaves everything else to the {@link Follower}. Its loops call nothing rare, so they compile early.
 */
final class FastPath {
    private final Elements elements;
    private final Follower follower;
    private final Output out;
    private final long end;
    private BlockGraph graph;
    private int node;
    /** Instructions that have run, and are not in the batch yet. */
    private long counted;
    /** Whether the block at the node has branched, and its target is awaited. */
    private boolean hasBranched;

    /** Whether the node is where an address has led, and no atom has come since. Another address may still replace it. */
    private boolean isAtTarget;

    /** It takes no element from the offset {@code end} on. */
    FastPath(Elements elements, Follower follower, Output out, long end, BlockGraph graph) {
        this.elements = elements;
        this.follower = follower;
        this.out = out;
        this.end = end;
        this.graph = graph;
    }

    /** A chunk can be finished by another thread than began it. */
    void use(BlockGraph ofThisThread) {
        graph = ofThisThread;
    }

    /**
     * Begins with some atoms, and goes on as far as it can. Returns the element that it has stopped at, less any atoms
     * that are done; null if the batch is full.
     */
    @Nullable
    Element run(Element atoms) {
        Block start = follower.plainBlock();
        if (start == null) {
            return atoms;
        }
        node = graph.enter(start);
        long mode = BlockGraph.keyOf(0, start.reader);

        Element rest = follow(atoms, mode);
        while (rest != null
                && !hasBranched
                && rest.kind == Packet.ATOMS
                && rest.offset < end
                && graph.links[node + (int) (rest.bits & 1)] == BlockGraph.UNKNOWN) {
            graph.explore(node, (rest.bits & 1) != 0);
            rest = follow(rest, mode);
        }
        Block reached = graph.blockOf(node);
        if (counted != 0) {
            out.batch.addCount(reached, counted);
            counted = 0;
        }
        follower.moveTo(reached);
        if (hasBranched) {
            hasBranched = false;
            follower.atom(true);
        } else if (isAtTarget) {
            follower.expectJump();
        }
        return rest;
    }

    private @Nullable Element follow(Element first, long mode) {
        for (Element element = first; ; element = elements.next()) {
            if (element.kind != Packet.ATOMS || element.offset >= end) {
                return element;
            }
            isAtTarget = false;
            int link = out.onlyCounts ? count(element) : add(element);
            if (link == BlockGraph.INDIRECT && element.atoms == 1) {
                Element target = elements.next();
                if (!jump(target, mode)) {
                    hasBranched = true;
                    return target;
                }
            } else if (element.atoms != 0) {
                return element;
            }
            if (out.batch.isFull()) {
                return null;
            }
        }
    }

    /** Takes atoms out of an element, and returns the last link that it has looked at. */
    private int count(Element element) {
        int[] links = graph.links;
        long bits = element.bits;
        int left = element.atoms;
        int at = node;
        int sum = 0;
        int link;
        while ((link = links[at + ((int) bits & 1)]) > 0) {
            sum += links[at + BlockGraph.INSTRUCTIONS];
            at = link;
            bits >>>= 1;
            if (--left == 0) {
                break;
            }
        }
        counted += sum;
        node = at;
        element.bits = bits;
        element.atoms = left;
        return link;
    }

    /** As {@link #count}, where the blocks are wanted. */
    private int add(Element element) {
        int link = BlockGraph.UNKNOWN;
        while (element.atoms > 0 && (link = graph.links[node + ((int) element.bits & 1)]) > 0) {
            Block block = graph.blockOf(node);
            out.batch.add(block, block.target & -(element.bits & 1));
            node = link;
            element.bits >>>= 1;
            element.atoms--;
        }
        return link;
    }

    private boolean jump(Element target, long mode) {
        if (target.kind != Packet.ADDRESS
                || target.context != null
                || target.offset >= end
                || target.isThumb != (mode == 1)) {
            return false;
        }
        int next = graph.find(target.value ^ mode, out.codeAt(target.value));
        if (next == BlockGraph.UNKNOWN) {
            return false;
        } else if (out.onlyCounts) {
            counted += graph.links[node + BlockGraph.INSTRUCTIONS];
        } else {
            out.batch.add(graph.blockOf(node), target.value);
        }
        node = next;
        isAtTarget = true;
        return true;
    }
}
