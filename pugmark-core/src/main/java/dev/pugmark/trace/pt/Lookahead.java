package dev.pugmark.trace.pt;

/** Reads ahead of a decoder without moving it, where an erratum leaves the present packet in doubt. */
final class Lookahead {
    private final PacketReader packets;
    private final PacketReader scout;

    Lookahead(PacketReader packets) {
        this.packets = packets;
        scout = packets.newScout();
    }

    /** Whether the next packet that says if tracing is on says that it was off. */
    boolean findsEnable() {
        packets.lookAhead(scout);
        boolean isInStatus = false;
        while (true) {
            switch (scout.nextUnpadded()) {
                case TIP_PGE -> {
                    return true;
                }
                case PSB -> isInStatus = true;
                case PSBEND -> {
                    return isInStatus;
                }
                case TNT_8, TNT_64, TIP, TIP_PGD, FUP, OVF, INVALID, END -> {
                    return false;
                }
                default -> {}
            }
        }
    }
}
