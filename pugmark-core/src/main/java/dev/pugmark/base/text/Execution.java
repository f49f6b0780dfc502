package dev.pugmark.base.text;

import java.util.Locale;

/** How a frame of a managed runtime ran.  */
public enum Execution {
    COMPILED,
    /** Compiled into the next frame that is not. */
    INLINED,
    INTERPRETED,
    /** A method whose body is native code. */
    NATIVE,
    /** The runtime's own generated code. */
    STUB,
    /** No code, but the root of a stack that the runtime keeps apart from its thread's. */
    MARKER;

    private static final Execution[] ALL = values();

    /** The number that stands for it in files, so new ones go at the end. */
    @SuppressWarnings("EnumOrdinal")
    public int code() {
        return ordinal();
    }

    /** One of a later version counts as compiled. */
    public static Execution forCode(int code) {
        return code < ALL.length ? ALL[code] : COMPILED;
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
