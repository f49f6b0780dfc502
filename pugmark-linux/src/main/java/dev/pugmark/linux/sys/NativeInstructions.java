package dev.pugmark.linux.sys;

import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** {@code rdpmc} and {@code rdtsc} on x86-64; {@code mrs} on arm64. */
final class NativeInstructions implements CounterInstructions {
    static final NativeInstructions INSTANCE = new NativeInstructions();

    /** The code is one page: the clock's reader at its start, and the counter's reader here. */
    private static final int COUNTER_ENTRY = 16;

    private static final String MACHINE = Platform.current().machine();
    private static final long PAGE = switch (MACHINE) {
        case "x86_64" -> MachineCode.install(x86());
        case "aarch64" -> MachineCode.install(arm64());
        default -> 0;
    };

    /** Linked at the first read, since most machines that ask never get to one. */
    private static final class Handles {
        static final MethodHandle CYCLES = MachineCode.leaf(PAGE);
        static final MethodHandle COUNTER = MachineCode.leaf(PAGE + COUNTER_ENTRY);
    }

    private NativeInstructions() {}

    @Override
    public @Nullable String whyMissing() {
        if (PAGE == 0) {
            return "user-space reads exist only on x86-64 and arm64";
        }
        return PAGE > 0 ? null : "this process may not map executable memory (" + Errno.describe((int) -PAGE) + ")";
    }

    @Override
    public String name() {
        return MACHINE.equals("aarch64") ? "mrs" : "rdpmc";
    }

    @Override
    public long counter(int number) {
        try {
            return (long) Handles.COUNTER.invokeExact(number);
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }

    @Override
    public long cycles() {
        try {
            return (long) Handles.CYCLES.invokeExact(0);
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }

    static byte[] x86() {
        String joinAndReturn = "48c1e220" + "4809d0" + "c3"; // shl rdx, 32; or rax, rdx; ret
        String cycles = "0f31" + joinAndReturn + "cc".repeat(6); // rdtsc
        String counter = "89f9" + "0f33" + joinAndReturn; // mov ecx, edi; rdpmc
        return HexFormat.of().parseHex(cycles + counter);
    }

    /**
     * A register's name is part of the instruction, so the reader jumps into a table with an entry for each counter.
     * Selecting through PMSELR_EL0 would race with the kernel, which does not save it when it switches threads.
     */
    static byte[] arm64() {
        int ret = 0xd65f03c0;
        ByteBuffer code = ByteBuffer.allocate(512).order(ByteOrder.LITTLE_ENDIAN);
        code.putInt(0xd5033fdf).putInt(mrs(14, 0, 2)).putInt(ret).putInt(0); // isb; CNTVCT_EL0
        code.putInt(0x12001400); // and w0, w0, #63
        code.putInt(0x10000061); // adr x1, table
        code.putInt(0x8b000c21); // add x1, x1, x0, lsl #3
        code.putInt(0xd61f0020); // br x1
        for (int n = 0; n < 31; n++) {
            code.putInt(mrs(14, 8 | n >> 3, n & 7)).putInt(ret); // PMEVCNTRn_EL0
        }
        code.putInt(mrs(9, 13, 0)).putInt(ret); // PMCCNTR_EL0
        code.putInt(mrs(9, 4, 0)).putInt(ret); // PMICNTR_EL0
        return code.array();
    }

    /** {@code mrs x0, S3_3_Cn_Cm_op2}. */
    private static int mrs(int n, int m, int op2) {
        return 0xd53b0000 | n << 12 | m << 8 | op2 << 5;
    }
}
