package dev.pugmark.trace.kernel;

import dev.pugmark.trace.patch.Decision;
import dev.pugmark.trace.patch.KernelFile;
import dev.pugmark.trace.patch.PatchSites;
import java.util.Map;

/** The names of CPU features, which a kernel's tables know only by number. */
final class FeatureNames {
    /** The bugs are numbered from here in every kernel that has this many feature words. */
    static final int FEATURE_COUNT = 22 * 32;

    private static final int STABLE_COUNT = 18 * 32;

    /** Those that /proc/cpuinfo never shows. */
    private static final Map<Integer, String> HIDDEN = Map.of(
            3 * 32 + 21,
            "always",
            7 * 32 + 12,
            "kernel_ibrs",
            7 * 32 + 19,
            "rsb_ctxsw",
            8 * 32 + 16,
            "xenpv",
            11 * 32 + 10,
            "entry_ibpb",
            11 * 32 + 15,
            "unret",
            11 * 32 + 19,
            "call_depth",
            11 * 32 + 24,
            "srso",
            11 * 32 + 25,
            "srso_alias",
            21 * 32 + 1,
            "clear_bhb_loop");

    private FeatureNames() {}

    /** Empty if it has none, or is no feature. */
    static String of(PatchSites sites, Decision decision) {
        String shown = shown(sites.file, decision);
        int number = (int) decision.subject;
        if (!shown.isEmpty() || decision.kind != Decision.Kind.FEATURE) {
            return shown;
        }
        return number == sites.retpolineFeature
                ? "retpoline"
                : number == sites.fenceFeature
                        ? "retpoline_lfence"
                        : number == sites.clearBuffersFeature ? "clear_cpu_buf" : HIDDEN.getOrDefault(number, "");
    }

    /** As /proc/cpuinfo shows it; empty if it never does. */
    static String shown(KernelFile file, Decision decision) {
        long flags = file.addressOf("x86_cap_flags");
        long names = decision.subject < FEATURE_COUNT ? flags : file.addressOf("x86_bug_flags");
        if (decision.kind != Decision.Kind.FEATURE || names == 0) {
            return "";
        }
        boolean isKnown = decision.subject < STABLE_COUNT
                || file.describe(flags + 8L * FEATURE_COUNT - 8).startsWith("x86_cap_flags");
        return isKnown ? file.string(file.word(names + 8 * (decision.subject % FEATURE_COUNT), 8)) : "";
    }
}
