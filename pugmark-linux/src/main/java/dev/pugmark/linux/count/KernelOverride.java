package dev.pugmark.linux.count;

import dev.pugmark.linux.sys.Kernel;

/** Lets a test or benchmark put a simulated kernel under the public API, which has no parameter for one. */
public final class KernelOverride {
    public static final ScopedValue<Kernel> SUBSTITUTE = ScopedValue.newInstance();

    private KernelOverride() {}

    public static Kernel current() {
        return SUBSTITUTE.isBound() ? SUBSTITUTE.get() : Kernel.real();
    }
}
