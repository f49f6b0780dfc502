package dev.pugmark.trace.etm;

import java.util.ArrayDeque;

/** Gives the elements of an ETMv3 or PTM stream that are certain, from an I-sync on, and finds the next one after damage. */
final class Etm3Elements implements Elements {
    private static final int WINDOW_SIZE = 32 << 10;

    /** An exception comes soon after the instruction that it cancels. This bounds what a damaged trace can make us hold. */
    private static final int MAX_HELD = 1 << 10;

    private final Window in;
    private final Etm3Packets packets;
    private final int syncSize;
    private final ArrayDeque<Element> certain = new ArrayDeque<>();

    /** The newest instructions, of which an exception may yet cancel the last, and what has come since. */
    private final ArrayDeque<Element> held = new ArrayDeque<>();

    private boolean isSearching = true;
    private boolean awaitsSync = true;
    private boolean isInGap;
    private long lastSync;

    Etm3Elements(StreamBytes bytes, Etm3Config config, long start) {
        syncSize = config.syncSize();
        in = new Window(bytes, start, WINDOW_SIZE, syncSize);
        packets = new Etm3Packets(in, config, 0);
    }

    @Override
    public Element next() {
        while (certain.isEmpty()) {
            if (isSearching) {
                search();
            } else {
                take(packets.next());
            }
        }
        return certain.remove();
    }

    private void search() {
        long from = in.position();
        in.findSync();
        lastSync = in.position();
        isSearching = false;
        awaitsSync = true;
        if (in.skippedTrace() && !isInGap) {
            certain.add(Element.skipped(from, in.position()));
        }
    }

    private void take(Element element) {
        switch (element.kind) {
            case A_SYNC -> lastSync = in.position() - syncSize;
            case IGNORE, EXCEPTION_RETURN -> {}
            case CANCEL -> cancel();
            case TIMESTAMP, EVENT -> follow(element);
            case CYCLE_COUNT, CONTEXT -> {
                if (!awaitsSync) {
                    follow(element);
                }
            }
            case INVALID -> {
                commit(element);
                isSearching = true;
                isInGap = true;
                // A packet that was read by mistake can have taken some of an A-sync.
                in.seek(Math.max(lastSync + 1, element.offset - syncSize));
            }
            case TRACE_ON, OVERFLOW, TRACE_INFO, END -> {
                awaitsSync = false;
                commit(element);
            }
            default -> {
                if (!awaitsSync && element.kind == Packet.INSTRUCTIONS) {
                    release();
                    held.add(element);
                } else if (!awaitsSync) {
                    commit(element);
                }
            }
        }
    }

    private void follow(Element element) {
        Element last = held.peekLast();
        if (last == null || held.size() >= MAX_HELD) {
            commit(element);
        } else if (last.kind == Packet.CYCLE_COUNT && element.kind == Packet.CYCLE_COUNT) {
            last.value += element.value;
        } else {
            held.add(element);
        }
    }

    private void cancel() {
        Element newest = held.peekFirst();
        if (newest != null && --newest.atoms == 0) {
            held.remove();
        }
        release();
    }

    private void commit(Element element) {
        release();
        certain.add(element);
    }

    private void release() {
        while (!held.isEmpty()) {
            certain.add(held.remove());
        }
    }
}
