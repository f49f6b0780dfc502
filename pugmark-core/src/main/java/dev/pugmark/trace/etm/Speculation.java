package dev.pugmark.trace.etm;

import java.util.ArrayDeque;

/** Holds elements until the trace unit says whether their instructions really ran. */
final class Speculation {
    /** Only a damaged trace has this many elements waiting. */
    private static final int MAX_WAITING = 1 << 16;

    /** What is certain, oldest first. */
    final ArrayDeque<Element> committed = new ArrayDeque<>();

    private final ArrayDeque<Element> waiting = new ArrayDeque<>();
    private final ArrayDeque<Element> spared = new ArrayDeque<>();
    private final EtmConfig config;
    private final int maxDepth;
    private int depth;

    Speculation(EtmConfig config) {
        this.config = config;
        maxDepth = config.maxSpeculation();
    }

    /** Whether atoms and addresses need not come here. */
    boolean isTransparent() {
        return maxDepth == 0 && waiting.isEmpty();
    }

    /** Makes room for the elements that were in flight at the Trace Info from which decoding starts. */
    void assumeUnseen(Element info) {
        for (long i = 0; i < Math.min(info.count, maxDepth); i++) {
            Element unseen = info.copy();
            unseen.kind = Packet.UNSEEN;
            add(unseen);
        }
    }

    /** False if the packet speaks of elements that there are not. */
    boolean take(Element packet) {
        switch (packet.kind) {
            case ATOMS -> addAtoms(packet);
            case COMMIT -> {
                return commit(packet.count);
            }
            case CYCLE_COUNT -> {
                boolean isPossible = commit(packet.count);
                committed.add(packet.copy());
                return isPossible;
            }
            case CANCEL -> {
                addAtoms(packet);
                return cancel(packet.count) && (!packet.flag || mispredict());
            }
            case A_SYNC, IGNORE -> {}
            default -> add(packet.copy());
        }
        return true;
    }

    /** At a break in the trace. What was in flight is dropped, and so is a context in which nothing ran. */
    void flush() {
        boolean isCertain = true;
        for (Element element; (element = waiting.poll()) != null; ) {
            isCertain &= !isCounted(element);
            element.context = null;
            if (isCertain || outlivesCancel(element)) {
                committed.add(element);
            }
        }
        depth = 0;
    }

    private void addAtoms(Element packet) {
        for (int i = 0; i < packet.atoms; i++) {
            Element atom = new Element();
            atom.kind = Packet.ATOMS;
            atom.offset = packet.offset;
            atom.bits = packet.bits >>> i & 1;
            atom.atoms = 1;
            add(atom);
        }
    }

    private void add(Element element) {
        if (waiting.isEmpty() && outlivesCancel(element)) {
            committed.add(element);
            return;
        }
        waiting.add(element);
        if (isCounted(element) && ++depth > maxDepth) {
            commit(1);
        } else if (waiting.size() > MAX_WAITING) {
            commitOldest();
        }
    }

    private boolean commit(long count) {
        boolean isPossible = count <= depth || maxDepth == 0;
        for (long left = Math.max(0, depth - count); depth > left; ) {
            commitOldest();
        }
        return isPossible;
    }

    private void commitOldest() {
        Element oldest = waiting.remove();
        depth -= isCounted(oldest) ? 1 : 0;
        committed.add(oldest);
    }

    private boolean cancel(long count) {
        if (count > depth) {
            return false;
        }
        for (long left = depth - count; depth > left; ) {
            Element newest = waiting.removeLast();
            depth -= isCounted(newest) ? 1 : 0;
            if (outlivesCancel(newest)) {
                spared.push(newest);
            }
        }
        restoreSpared();
        return true;
    }

    /** The addresses after the atom were those of the wrong path. */
    private boolean mispredict() {
        while (!waiting.isEmpty()
                && waiting.getLast().kind != Packet.ATOMS
                && waiting.getLast().kind != Packet.UNSEEN) {
            Element newest = waiting.removeLast();
            if (newest.kind == Packet.ADDRESS) {
                newest.kind = Packet.CONTEXT;
            }
            if (newest.kind != Packet.CONTEXT || newest.context != null) {
                spared.push(newest);
            }
        }
        boolean isPossible = !waiting.isEmpty();
        if (isPossible) {
            waiting.getLast().bits ^= 1;
        }
        restoreSpared();
        return isPossible;
    }

    private void restoreSpared() {
        waiting.addAll(spared);
        spared.clear();
    }

    /** Whether commits and cancels count it: a P0 element, in the specification's words. */
    private boolean isCounted(Element element) {
        return switch (element.kind) {
            case ATOMS, EXCEPTION, Q, SOURCE_ADDRESS, UNSEEN, FUNCTION_RETURN -> true;
            case EXCEPTION_RETURN -> config.isMicrocontroller();
            case TRANSACTION_START -> config.transactionStartIsSpeculative();
            default -> false;
        };
    }

    private static boolean outlivesCancel(Element element) {
        return switch (element.kind) {
            case TIMESTAMP, TIMESTAMP_MARKER, EVENT, INSTRUMENTATION, TRACE_INFO -> true;
            default -> false;
        };
    }
}
