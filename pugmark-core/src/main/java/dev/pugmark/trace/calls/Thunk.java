package dev.pugmark.trace.calls;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Code that only passes a branch on, or guards it against speculation. It makes no call of its own. */
public enum Thunk {
    INDIRECT("indirect branch"),
    RETURN("return"),
    STATIC_CALL("static call"),
    LINKAGE("PLT or veneer"),
    /** It overwrites the processor's predictions of returns or branches. */
    STUFFING("stuffing");

    private static final List<String> INDIRECT_PREFIXES = List.of(
            "__x86_indirect_",
            "__llvm_retpoline_",
            "__llvm_external_retpoline_",
            "__llvm_lvi_thunk_",
            "runtime.retpoline");

    private final String label;

    Thunk(String label) {
        this.label = label;
    }

    public String label() {
        return label;
    }

    static @Nullable Thunk named(String name) {
        for (String prefix : INDIRECT_PREFIXES) {
            if (name.startsWith(prefix)) {
                return INDIRECT;
            }
        }
        if (name.endsWith("_return_thunk")
                || name.equals("__x86_return_skl")
                || name.equals("__ret")
                || (name.startsWith("srso_") && name.endsWith("_safe_ret"))) {
            return RETURN;
        } else if (name.startsWith("__SCT__")) {
            return STATIC_CALL;
        } else if (name.endsWith("@plt")
                || name.startsWith("__AArch64ADRPThunk_")
                || name.startsWith("__AArch64AbsLongThunk_")
                || (name.startsWith("__") && name.endsWith("_veneer"))) {
            return LINKAGE;
        } else if (name.endsWith("_untrain_ret") || name.equals("clear_bhb_loop")) {
            return STUFFING;
        }
        return name.equals("__indirect_thunk_start") ? INDIRECT : null;
    }
}
