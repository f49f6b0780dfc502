package dev.pugmark.base.text;

import java.util.Locale;

/** How a frame of a managed runtime ran. Files hold the ordinals, so new ones go at the end. */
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

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
