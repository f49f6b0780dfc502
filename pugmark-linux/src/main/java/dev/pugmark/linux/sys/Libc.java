package dev.pugmark.linux.sys;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.pugmark.PugmarkException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Optional;

/**
 * Calls C functions whose arguments are all integers or pointers. They share one downcall handle, because each further
 * shape of handle costs a cold JVM tens of milliseconds to link.
 */
@SuppressWarnings("restricted")
public final class Libc {
    private static final SymbolLookup SYMBOLS = Linker.nativeLinker().defaultLookup();
    private static final MemoryLayout CALL_STATE = Linker.Option.captureStateLayout();
    private static final long ERRNO = CALL_STATE.byteOffset(MemoryLayout.PathElement.groupElement("errno"));

    // Linux passes integers alike to variadic and plain functions, so the variadic form serves both.
    private static final MethodHandle CALL = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Linker.Option.firstVariadicArg(1),
                    Linker.Option.captureCallState("errno"));

    private static final ThreadLocal<MemorySegment> STATE = new ThreadLocal<>() {
        @Override
        protected MemorySegment initialValue() {
            return Arena.ofAuto().allocate(CALL_STATE);
        }
    };

    private Libc() {}

    public static MemorySegment function(String name) {
        Optional<MemorySegment> found = SYMBOLS.find(name);
        if (found.isEmpty()) {
            throw new PugmarkException("this system's C library has no function " + name + "; recording needs Linux");
        }
        return found.get();
    }

    public static boolean has(String name) {
        return SYMBOLS.find(name).isPresent();
    }

    /** The function's result as it is. */
    public static long call(MemorySegment function, long a, long b, long c, long d, long e, long f) {
        try {
            return (long) CALL.invokeExact(function, STATE.get(), a, b, c, d, e, f);
        } catch (RuntimeException | Error unchecked) {
            throw unchecked;
        } catch (Throwable impossible) {
            throw new AssertionError(impossible);
        }
    }

    /** For a function that returns a long or a pointer, and -1 on failure: its result, or minus errno. */
    public static long longOrErrno(MemorySegment function, long a, long b, long c, long d, long e, long f) {
        long result = call(function, a, b, c, d, e, f);
        return result == -1 ? -errno() : result;
    }

    /** For a function that returns an int, and -1 on failure: its result, or minus errno. */
    public static int intOrErrno(MemorySegment function, long a, long b, long c, long d) {
        int result = (int) call(function, a, b, c, d, 0, 0);
        return result == -1 ? -errno() : result;
    }

    /** As {@link #intOrErrno}, for calls too rare to keep the function's address. */
    public static int invoke(String name, long... arguments) {
        long[] all = Arrays.copyOf(arguments, 6);
        int result = (int) call(function(name), all[0], all[1], all[2], all[3], all[4], all[5]);
        return result == -1 ? -errno() : result;
    }

    /** Memory that C code owns, such as a mapping. */
    public static MemorySegment view(long address, long length) {
        return MemorySegment.ofAddress(address).reinterpret(length);
    }

    /** A view that can no longer be reached once {@code arena} is closed. */
    public static MemorySegment view(long address, long length, Arena arena) {
        return MemorySegment.ofAddress(address).reinterpret(length, arena, null);
    }

    /** The NUL-terminated text at an address. */
    public static String text(long address) {
        return view(address, Integer.MAX_VALUE).getString(0);
    }

    private static int errno() {
        return STATE.get().get(JAVA_INT, ERRNO);
    }
}
