package dev.pugmark.trace.etm;

/** Gives the elements of a stream that are certain, from a synchronisation point on, and finds the next one after a break. */
final class ElementReader implements Elements {
    private static final int WINDOW_SIZE = 32 << 10;
    /** A packet that was read by mistake can have taken this many bytes of an A-sync. */
    private static final int MAX_OVERLAP = EtmConfig.A_SYNC_SIZE;

    private enum State {
        SEARCHING,
        AWAITING_INFO,
        READING
    }

    private final Window in;
    private final PacketReader packets;
    private final Speculation speculation;
    private State state = State.SEARCHING;
    /** Whether packets are elements as they are. */
    private boolean isDirect;
    /** Whether the bytes that the next search passes over are part of a gap that has been told. */
    private boolean isInGap;

    private long lastSync;

    ElementReader(StreamBytes bytes, EtmConfig config, long start, boolean joinsAtoms) {
        in = new Window(bytes, start, WINDOW_SIZE, EtmConfig.A_SYNC_SIZE);
        packets = new PacketReader(in, config, joinsAtoms);
        speculation = new Speculation(config);
    }

    @Override
    public Element next() {
        if (isDirect) {
            Element packet = packets.packet;
            Packet kind = packets.next();
            // A store of a reference costs more than the test.
            if (packet.kind != kind) {
                packet.kind = kind;
            }
            if (kind == Packet.ATOMS || (kind == Packet.ADDRESS && packet.context == null)) {
                return packet;
            }
            take(packet);
        }
        return nextCommitted();
    }

    private Element nextCommitted() {
        while (speculation.committed.isEmpty()) {
            if (state == State.SEARCHING) {
                search();
            } else {
                packets.packet.kind = packets.next();
                take(packets.packet);
            }
        }
        Element element = speculation.committed.remove();
        isDirect = state == State.READING && speculation.committed.isEmpty() && speculation.isTransparent();
        return element;
    }

    private void search() {
        long from = in.position();
        in.findSync();
        lastSync = in.position();
        state = State.AWAITING_INFO;
        if (in.skippedTrace() && !isInGap) {
            speculation.committed.add(Element.skipped(from, in.position()));
        }
    }

    private void take(Element packet) {
        if (packet.kind == Packet.END || packet.breaksOff()) {
            breakOff(packet);
        } else if (state == State.READING) {
            lastSync = packet.kind == Packet.A_SYNC ? in.position() - EtmConfig.A_SYNC_SIZE : lastSync;
            if (!speculation.take(packet)) {
                packet.kind = Packet.INVALID;
                packet.problem = "a packet commits or cancels more than there is";
                breakOff(packet);
            }
        } else if (packet.kind == Packet.TRACE_INFO) {
            state = State.READING;
            speculation.assumeUnseen(packet);
            speculation.take(packet);
        } else if (packet.kind == Packet.EVENT) {
            speculation.take(packet);
        }
    }

    private void breakOff(Element packet) {
        speculation.flush();
        speculation.committed.add(packet.copy());
        state = State.SEARCHING;
        isInGap = packet.kind != Packet.DISCARD;
        if (packet.kind == Packet.INVALID) {
            in.seek(Math.max(lastSync + 1, packet.offset - MAX_OVERLAP));
        }
    }
}
