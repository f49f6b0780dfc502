package dev.pugmark.linux.count;

import dev.pugmark.linux.sys.Kernel;

/** Lets a test or benchmark put a simulated kernel under the public API, which has no parameter for one. */
public final class Kernels {
    public static final ScopedValue<Kernel> SUBSTITUTE = ScopedValue.newInstance();

    private Kernels() {}

    public static Kernel current() {
        return SUBSTITUTE.isBound() ? SUBSTITUTE.get() : Kernel.real();
    }
}
