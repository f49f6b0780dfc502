package dev.pugmark.trace.etm;

import org.jspecify.annotations.Nullable;

/**
 * The registers of an Armv7 trace unit: an ETMv3, which traces every instruction, or a PTM, which traces branches.
 *
 * @param isMicrocontroller whether the core is of the M profile
 */
public record Etm3Config(long etmcr, long idr, long ccer, boolean isPtm, boolean isMicrocontroller)
        implements UnitConfig {
    static final int I_SYNC = 0x08;
    static final int I_SYNC_WITH_CYCLES = 0x70;
    private static final int PTM_ARCHITECTURE = 3;
    private static final int ASID_BITS = 8;

    /** For a recording, where only ETMIDR tells the two apart. */
    public static Etm3Config of(long etmcr, long idr, long ccer) {
        return new Etm3Config(etmcr, idr, ccer, (idr >> 8 & 15) == PTM_ARCHITECTURE, false);
    }

    @Override
    public @Nullable String unsupportedFeature() {
        if (isPtm) {
            return bit(ccer, 24) ? "memory barriers" : null;
        }
        return (etmcr >> 1 & 7) != 0 || bit(etmcr, 20) ? "data" : null;
    }

    @Override
    public boolean hasTimestamps() {
        return bit(etmcr, 28);
    }

    @Override
    public boolean usesReturnStack() {
        return isPtm && bit(etmcr, 29);
    }

    @Override
    public boolean tracesContextId() {
        return contextIdBytes() == 4;
    }

    /** On Armv7 the lowest byte of CONTEXTIDR numbers the address space. */
    @Override
    public long threadIn(long contextId) {
        return contextId >> ASID_BITS;
    }

    @Override
    public int syncSize() {
        return 6;
    }

    @Override
    public boolean startsDecoding(int header) {
        return header == I_SYNC || (header == I_SYNC_WITH_CYCLES && !isPtm);
    }

    boolean countsCycles() {
        return bit(etmcr, 12);
    }

    int contextIdBytes() {
        int size = (int) (etmcr >> 14 & 3);
        return size == 3 ? 4 : size;
    }

    /** Whether an address of two to four bytes gives up a bit to say that an exception follows. */
    boolean hasShortExceptions() {
        return isPtm || (minorVersion() >= 4 && bit(idr, 20));
    }

    boolean knowsThumbEe() {
        return isPtm || minorVersion() >= 3;
    }

    boolean knowsHyp() {
        return bit(ccer, 26);
    }

    int timestampBits() {
        return describesTimestamps() && bit(ccer, 29) ? 64 : 48;
    }

    boolean hasGrayTimestamps() {
        return !describesTimestamps() || !bit(ccer, 28);
    }

    private boolean describesTimestamps() {
        return !isPtm || minorVersion() >= 1;
    }

    private int minorVersion() {
        return (int) (idr >> 4 & 15);
    }

    private static boolean bit(long register, int number) {
        return (register >> number & 1) != 0;
    }
}
