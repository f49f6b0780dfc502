package dev.pugmark.trace.etm;

import org.jspecify.annotations.Nullable;

/**
 * The registers of an ETMv4 or ETE trace unit that its packets cannot be read without.
 *
 * @param version 0x40 to 0x4f for ETMv4, and from 0x50 on for ETE
 * @param isMicrocontroller whether the core is of the M profile
 */
public record EtmConfig(long configr, long idr0, long idr2, long idr8, int version, boolean isMicrocontroller)
        implements UnitConfig {
    static final int A_SYNC_SIZE = 12;
    private static final int TRACE_INFO = 0x01;
    private static final int FIRST_ETE = 0x50;
    /** Far more than any core has in flight. It bounds what a damaged register can make us hold. */
    private static final int MAX_SPECULATION = 1 << 14;

    /** {@code devarch} is 0 where it was not saved. */
    public static EtmConfig of(
            long configr, long idr0, long idr1, long idr2, long idr8, long devarch, boolean isMicrocontroller) {
        int version = (int) (idr1 >> 4 & 0xff);
        if (version == 0xff) {
            // From ETMv4.4 on, TRCIDR1 may refer to TRCDEVARCH. The units that do so and come without it are ETEs.
            version = devarch == 0 ? FIRST_ETE : (int) ((devarch >> 8 & 0xf0) | (devarch >> 16 & 0xf));
        }
        return new EtmConfig(configr, idr0, idr2, idr8, version, isMicrocontroller);
    }

    public boolean isEte() {
        return version >= FIRST_ETE;
    }

    @Override
    public int syncSize() {
        return A_SYNC_SIZE;
    }

    @Override
    public boolean startsDecoding(int header) {
        return header == TRACE_INFO;
    }

    @Override
    public @Nullable String unsupportedFeature() {
        if (isEte()) {
            return null;
        } else if ((configr >> 16 & 3) != 0 || (configr >> 1 & 3) != 0) {
            return "loads and stores";
        }
        return (configr >> 8 & 7) != 0 ? "conditional instructions other than branches" : null;
    }

    @Override
    public boolean tracesContextId() {
        return bit(configr, 6);
    }

    @Override
    public boolean tracesVmid() {
        return bit(configr, 7);
    }

    @Override
    public boolean vmidIsContextId() {
        return bit(configr, 15);
    }

    @Override
    public boolean hasTimestamps() {
        return bit(configr, 11);
    }

    @Override
    public boolean usesReturnStack() {
        return bit(configr, 12);
    }

    @Override
    public boolean tracesWaits() {
        return bit(idr2, 31) && version >= 0x43;
    }

    boolean hasQElements() {
        return (idr0 >> 15 & 3) != 0;
    }

    boolean cycleCountsCommit() {
        return !bit(idr0, 29) || !bit(idr0, 7);
    }

    boolean transactionStartIsSpeculative() {
        return !bit(idr0, 30);
    }

    int contextIdBytes() {
        return (idr2 >> 5 & 0x1f) == 4 ? 4 : 0;
    }

    int vmidBytes() {
        int size = (int) (idr2 >> 10 & 0x1f);
        return size == 1 || size == 2 || size == 4 ? size : 0;
    }

    int maxSpeculation() {
        return Math.clamp(idr8, 0, MAX_SPECULATION);
    }

    private static boolean bit(long register, int number) {
        return (register >> number & 1) != 0;
    }
}
