package dev.pugmark.trace.pt;

/**
 * The TSC, as the timing packets tell it. TSC and MTC packets are exact; between them, cycles are scaled to fit the
 * next MTC, or failing that by the core's frequency. The estimate never goes back.
 */
final class PtClock {
    private static final long TSC_MASK = (1L << 56) - 1;
    /** A rate this much above the nominal one means that the core slept for a part of the time. */
    private static final double LARGEST_STRETCH = 1.25;

    private final PtConfig config;
    private final long reference;
    private final PacketReader packets;
    private final PacketReader scout;

    private long now;
    private long lastTsc;
    private long cycles;

    private boolean isAligned;
    private long tscAtAlignment;
    private long periodsSinceAlignment;
    private int lastMtc;
    private int knownMtcBits;

    private long cycleOrigin;
    private long cyclesSinceOrigin;
    private double fittedRate;
    private double nominalRate;
    private int busRatio;

    /** {@code reference} is a TSC value near the trace, which has the top byte that packets leave out. */
    PtClock(PtConfig config, long reference, PacketReader packets) {
        this.config = config;
        this.reference = reference;
        this.packets = packets;
        scout = packets.newScout();
    }

    /** 0 before the first TSC packet. */
    long ticks() {
        return now;
    }

    long nanoseconds() {
        return now == 0 ? 0 : config.scale().nanoseconds(now);
    }

    /** The cycles since the last call. */
    long takeCycles() {
        long counted = cycles;
        cycles = 0;
        return counted;
    }

    void tsc(long value, boolean followsCyc) {
        lastTsc = reference == 0 ? value : reference + (((value - reference) & TSC_MASK) << 8 >> 8);
        now = Math.max(now, lastTsc);
        if (followsCyc) {
            restartCycles();
            fittedRate = 0;
        }
    }

    void tma(long crystal, int fastCounter) {
        isAligned = config.tscPerCrystalDenominator() != 0 && fastCounter >= 0;
        if (isAligned) {
            int shift = config.mtcShift();
            tscAtAlignment = lastTsc - fastCounter - crystalToTsc(crystal & ((1L << shift) - 1));
            periodsSinceAlignment = 0;
            lastMtc = (int) (crystal >> shift) & 0xff;
            // A TMA has 16 bits of the crystal clock, which need not cover the 8 of an MTC.
            knownMtcBits = 0xff & (0xffff >> shift);
        }
    }

    void mtc(int value, boolean followsCyc) {
        if (!isAligned) {
            return;
        }
        periodsSinceAlignment += periodsBetween(lastMtc, value, knownMtcBits);
        knownMtcBits = 0xff;
        lastMtc = value;
        now = Math.max(now, tscAfter(periodsSinceAlignment));
        if (followsCyc) {
            restartCycles();
            fittedRate = rateToNextMtc();
        }
    }

    void cbr(int ratio) {
        if (ratio != busRatio) {
            busRatio = ratio;
            nominalRate = ratio == 0 ? 0 : (double) config.nominalRatio() / ratio;
            restartCycles();
        }
    }

    void cyc(long count, boolean isTracing) {
        cyclesSinceOrigin += count;
        cycles += isTracing ? count : 0;
        double rate = fittedRate != 0 ? fittedRate : nominalRate;
        if (cycleOrigin != 0 && rate != 0) {
            // The sum is rounded as a double, which gives the very nanosecond that perf prints.
            now = Math.max(now, (long) ((double) cycleOrigin + (double) cyclesSinceOrigin * rate));
        }
    }

    private void restartCycles() {
        cycleOrigin = now;
        cyclesSinceOrigin = 0;
    }

    /** TSC ticks a cycle, up to the next MTC whose cycle is known; 0 if the core may not have run steadily till then. */
    private double rateToNextMtc() {
        packets.lookAhead(scout);
        long counted = 0;
        long periods = periodsSinceAlignment;
        int mtc = lastMtc;
        for (Packet before = Packet.MTC, packet; ; before = packet) {
            packet = scout.nextUnpadded();
            switch (packet) {
                case CYC -> counted += scout.payload;
                case MTC -> {
                    periods += periodsBetween(mtc, (int) scout.payload, 0xff);
                    mtc = (int) scout.payload;
                    long ticks = tscAfter(periods) - now;
                    if (ticks < 0 || before == Packet.CYC) {
                        double rate = ticks < 0 || counted == 0 ? 0 : (double) ticks / (double) counted;
                        return busRatio != 0 && rate > nominalRate * LARGEST_STRETCH ? 0 : rate;
                    }
                }
                case CBR -> {
                    if (busRatio != 0 && (scout.payload & 0xff) != busRatio) {
                        return 0;
                    }
                }
                case TSC, TMA, TIP_PGD, STOP, EXSTOP, MWAIT, PWRE, PWRX, OVF, INVALID, END -> {
                    return 0;
                }
                default -> {}
            }
        }
    }

    private static int periodsBetween(int earlier, int later, int knownBits) {
        return ((later - earlier - 1) & knownBits) + 1;
    }

    private long tscAfter(long periods) {
        return tscAtAlignment + crystalToTsc(periods << config.mtcShift());
    }

    private long crystalToTsc(long crystal) {
        return crystal * config.tscPerCrystalNumerator() / config.tscPerCrystalDenominator();
    }
}
