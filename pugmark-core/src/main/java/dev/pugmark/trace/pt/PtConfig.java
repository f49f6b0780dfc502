package dev.pugmark.trace.pt;

import dev.pugmark.trace.flow.Code;
import java.util.List;

/**
 * What decoding needs to know of the machine and the recording. A number that is not known is 0.
 *
 * @param mtcShift the bit of the crystal clock that MTC packets start at
 * @param tscPerCrystalNumerator over its denominator, the TSC's ticks in one of the crystal clock
 * @param nominalRatio the TSC's frequency over that of the bus
 * @param filters the address filters, outside of which nothing was traced
 */
public record PtConfig(
        int family,
        int model,
        int mtcShift,
        long tscPerCrystalNumerator,
        long tscPerCrystalDenominator,
        int nominalRatio,
        TimeScale scale,
        List<Filter> filters) {
    public static PtConfig ofCpu(int family, int model) {
        return new PtConfig(family, model, 0, 0, 0, 0, TimeScale.TICKS, List.of());
    }

    /** The kernel's conversion from the TSC to the recording's nanoseconds. */
    public record TimeScale(int shift, long multiplier, long zero) {
        public static final TimeScale TICKS = new TimeScale(0, 1, 0);

        long nanoseconds(long tsc) {
            return zero + (tsc >>> shift) * multiplier + (((tsc & ((1L << shift) - 1)) * multiplier) >>> shift);
        }
    }

    /** A range of offsets in a file, or of addresses where the path is empty. */
    public record Filter(long start, long size, String path) {}

    boolean has(Erratum erratum) {
        return erratum.affects(family, model);
    }

    boolean filtersOut(Code code, long address) {
        for (Filter filter : filters) {
            boolean isSameFile = filter.path.equals(code.image().path());
            long place = isSameFile ? code.locate(address).offset() : address;
            if ((isSameFile || filter.path.isEmpty()) && Long.compareUnsigned(place - filter.start, filter.size) < 0) {
                return false;
            }
        }
        return !filters.isEmpty();
    }
}
