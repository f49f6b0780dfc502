package dev.pugmark.trace.flow;

import org.jspecify.annotations.Nullable;

/**
 * A stretch in which the flow is not known.
 *
 * @param offset where in the trace it was noticed
 * @param address where the flow was; 0 if that is not known
 * @param code the code at the address
 * @param block whose last instruction is the one at the address, if there is one
 * @param detail what was expected and found, or why there is no code
 */
public record Gap(
        Cause cause,
        long offset,
        long address,
        @Nullable Code code,
        @Nullable Block block,
        String detail) {
    /** Why, with the number that perf gives the error, and what helps. */
    public enum Cause {
        NO_CODE("missing code", 5, "give the files that ran with --symfs DIR, or with --image FILE@ADDRESS"),
        MISMATCH(
                "trace and code disagree",
                6,
                "the file is another build, is loaded at another address, or the code was changed as it ran, as a kernel's is at boot. For Intel PT, pugmark explain says more"),
        UNSEEN_CALL(
                "return after a gap",
                10,
                "the trace leaves out the address of a return whose call was in an earlier gap; close that gap, or record with noretcomp (on Arm, without retstack)"),
        OVERFLOW(
                "overflow",
                7,
                "the processor made packets faster than it could store them; record without cyc (on Arm, cycacc), with a larger mtc_period, or with an address filter"),
        LOST("lost data", 8, "the trace buffer filled up or was overwritten; record with a larger one, as in -m,64M"),
        UNTRACED("path not traced", 8, "the trace unit only counted these instructions; trace without Q elements"),
        DAMAGE("damaged trace", 3, "the trace is cut or corrupt; copy or record it again");

        private final String label;
        private final int perfCode;
        private final String advice;

        Cause(String label, int perfCode, String advice) {
            this.label = label;
            this.perfCode = perfCode;
            this.advice = advice;
        }

        public String label() {
            return label;
        }

        public int perfCode() {
            return perfCode;
        }

        public String advice() {
            return advice;
        }
    }

    public static Gap at(Cause cause, long offset, String detail) {
        return new Gap(cause, offset, 0, null, null, detail);
    }
}
