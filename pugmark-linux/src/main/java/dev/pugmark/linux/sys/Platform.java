package dev.pugmark.linux.sys;

import dev.pugmark.PugmarkException;

/**
 * What differs between architectures when talking to the kernel.
 *
 * @param machine the name that {@code uname -m} prints
 * @param perfEventOpen the number of that system call
 * @param read the number of {@code read}
 * @param getThreadId the number of {@code gettid}
 * @param userRegisters the registers to sample for unwinding: the general ones, numbered as in {@code asm/perf_regs.h}
 * @param threeDirectionBits whether ioctl numbers have PowerPC's layout
 */
public record Platform(
        String machine, int perfEventOpen, int read, int getThreadId, long userRegisters, boolean threeDirectionBits) {

    /** With VG, the vector length, on which the size of a frame with SVE registers in it hangs. */
    public static final long ARM64_REGISTERS = ((1L << 33) - 1) | 1L << 46;

    /** Only a hardware event can sample VG, and only with SVE and Linux 6.1. */
    public static final long ARM64_REGISTERS_WITHOUT_VG = (1L << 33) - 1;

    public static Platform current() {
        String system = System.getProperty("os.name", "");
        String processor = System.getProperty("os.arch", "");
        if (!system.equals("Linux")) {
            throw new PugmarkException("counting and recording need Linux, and this is " + system);
        }
        return switch (processor) {
            case "amd64", "x86_64" -> new Platform("x86_64", 298, 0, 186, 0xff0fffL, false);
            case "aarch64" -> new Platform("aarch64", 241, 63, 178, ARM64_REGISTERS, false);
            case "riscv64" -> new Platform("riscv64", 241, 63, 178, (1L << 32) - 1, false);
            case "s390x" -> new Platform("s390x", 331, 3, 236, (1L << 34) - 1, false);
            case "ppc64le", "ppc64" -> new Platform(processor, 319, 3, 207, (1L << 39) - 1, true);
            default ->
                throw new PugmarkException("counting and recording are not built for " + processor
                        + "; record with perf there, and open its file with Pugmark");
        };
    }

    long plainRequest(int number) {
        return (threeDirectionBits ? 1L << 29 : 0) | '$' << 8 | number;
    }

    long readRequest(int number, int size) {
        return (threeDirectionBits ? 2L << 29 : 2L << 30) | (long) size << 16 | '$' << 8 | number;
    }

    long writeRequest(int number, int size) {
        return (threeDirectionBits ? 4L << 29 : 1L << 30) | (long) size << 16 | '$' << 8 | number;
    }
}
