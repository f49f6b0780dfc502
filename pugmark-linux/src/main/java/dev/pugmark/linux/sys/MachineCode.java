package dev.pugmark.linux.sys;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;

/** Puts a few instructions in an executable page, so that Java can call them without JNI. */
@SuppressWarnings("restricted")
public final class MachineCode {
    private static final int PROT_READ_WRITE = 3;
    private static final int PROT_READ_EXECUTE = 5;
    private static final int MAP_PRIVATE_ANONYMOUS = 0x22;

    private MachineCode() {}

    /**
     * The address of a copy of the code, which stays for the life of the process, or minus errno. The kernel makes the
     * instruction cache coherent when the page becomes executable.
     */
    public static long install(byte[] code) {
        long page =
                Libc.longOrErrno(Libc.function("mmap"), 0, code.length, PROT_READ_WRITE, MAP_PRIVATE_ANONYMOUS, -1, 0);
        if (page < 0) {
            return page;
        }
        Libc.view(page, code.length).copyFrom(MemorySegment.ofArray(code));
        int result = Libc.invoke("mprotect", page, code.length, PROT_READ_EXECUTE);
        if (result < 0) {
            Libc.invoke("munmap", page, code.length);
            return result;
        }
        return page;
    }

    /** A handle of type {@code (int)long} for code that neither blocks nor calls back. */
    public static MethodHandle leaf(long address) {
        return Linker.nativeLinker()
                .downcallHandle(
                        MemorySegment.ofAddress(address),
                        FunctionDescriptor.of(JAVA_LONG, JAVA_INT),
                        Linker.Option.critical(false));
    }
}
