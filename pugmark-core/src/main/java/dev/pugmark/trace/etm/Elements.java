package dev.pugmark.trace.etm;

/** A sequence of elements, which ends with {@link Packet#END}. */
interface Elements {
    /** It is valid until the next call. */
    Element next();

    /** Those that are certain, from the first synchronisation point at or after {@code start}. */
    static Elements certain(StreamBytes bytes, UnitConfig config, long start, boolean mayJoinAtoms) {
        return switch (config) {
            case EtmConfig etm4 -> new ElementReader(bytes, etm4, start, mayJoinAtoms);
            case Etm3Config etm3 -> new Etm3Elements(bytes, etm3, start);
        };
    }

    /** All that the packets hold, from where the window stands. The next timestamp may share bits with the one given. */
    static Elements raw(Window in, UnitConfig config, long timestamp) {
        return switch (config) {
            case EtmConfig etm4 -> new PacketReader(in, etm4, false).asElements(timestamp);
            case Etm3Config etm3 -> new Etm3Packets(in, etm3, timestamp);
        };
    }
}
