package dev.pugmark.stack.unwind;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.text.Printable;
import dev.pugmark.binary.arch.FrameChain;
import java.util.EnumSet;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** How a frame was found. */
public enum UnwindMethod {
    /** The innermost frame: the sampled instruction pointer. */
    SAMPLE(1, "sample"),
    /** From the call chain that the kernel recorded. */
    KERNEL(2, "kernel"),
    SFRAME(3, "sframe"),
    CFI(4, "cfi"),
    FRAME_POINTER(5, "fp"),
    BACK_CHAIN(6, "backchain"),
    /** Worked out from the function's instructions. */
    CODE(7, "code"),
    /** From the registers that the kernel saved for a signal handler. */
    SIGNAL(8, "signal"),
    /** From the calls in a hardware trace. */
    TRACE(9, "trace"),
    /** The caller that fits, where what was recorded at the sampled instruction does not show it. */
    INFERRED(10, "inferred"),
    /** From a managed runtime's description of its own frames. */
    RUNTIME(12, "runtime");

    private static final UnwindMethod[] ALL = values();

    private final int code;
    private final String label;

    UnwindMethod(int code, String label) {
        this.code = code;
        this.label = label;
    }

    /** The number that stands for this method in files. It never changes, and is never 0. */
    public int code() {
        return code;
    }

    public static @Nullable UnwindMethod forCode(int code) {
        for (UnwindMethod method : ALL) {
            if (method.code == code) {
                return method;
            }
        }
        return null;
    }

    public String label() {
        return label;
    }

    static UnwindMethod following(FrameChain chain) {
        return chain.kind() == FrameChain.Kind.FRAME_POINTER ? FRAME_POINTER : BACK_CHAIN;
    }

    /** The methods that a list may name. Signal frames are passed even if it does not. */
    public static Set<UnwindMethod> all() {
        return EnumSet.range(SFRAME, SIGNAL);
    }

    /** Reads a list such as {@code sframe,cfi}. */
    public static Set<UnwindMethod> parse(String commaList) {
        Set<UnwindMethod> chosen = EnumSet.noneOf(UnwindMethod.class);
        for (String name : commaList.split(",", -1)) {
            chosen.add(named(name.strip()));
        }
        return chosen;
    }

    private static UnwindMethod named(String name) {
        StringJoiner known = new StringJoiner(", ");
        for (UnwindMethod method : all()) {
            if (method.label.equals(name)) {
                return method;
            }
            known.add(method.label);
        }
        throw new PugmarkException("'" + Printable.of(name) + "' is not an unwind method; choose from " + known);
    }
}
