package dev.pugmark.trace.etm;

/**
 * Where one chunk hands over to the next. After an A-sync, atoms can come before the address and the context that a
 * fresh decoder needs. So both chunks read on from the A-sync, and by the same rule find the first element that the
 * later one can decode.
 */
final class Seam {
    /** The offset of the A-sync. */
    final long cut;

    private final int syncSize;
    private boolean hasContext;
    private boolean hasAddress;
    private boolean hasInfo;
    private boolean hasBrokenOff;

    Seam(long cut, UnitConfig config) {
        syncSize = config.syncSize();
        this.cut = cut;
    }

    /** Takes the elements in order, until it says that the later chunk begins with this one. */
    boolean liesBefore(Element element) {
        if (element.offset < cut + syncSize) {
            return false;
        } else if (hasBrokenOff || (element.advances() && hasContext && hasAddress)) {
            return true;
        } else if (element.kind == Packet.TRACE_INFO) {
            // A second one, with nothing decoded since the first: waiting longer could mean reading all that is left.
            boolean isSecond = hasInfo;
            hasInfo = true;
            return isSecond;
        }
        hasBrokenOff = element.breaksOff();
        hasContext |= element.kind != Packet.ATOMS && element.context != null;
        hasAddress = element.kind == Packet.ADDRESS || (hasAddress && !element.advances());
        return false;
    }
}
