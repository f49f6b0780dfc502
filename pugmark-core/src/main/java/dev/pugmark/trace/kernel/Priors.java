package dev.pugmark.trace.kernel;

import static java.util.Objects.requireNonNull;

import dev.pugmark.trace.patch.Decision;
import dev.pugmark.trace.patch.Decisions;
import dev.pugmark.trace.patch.PatchSites;
import java.util.Map;
import java.util.Set;

/** What is likely before the packets are looked at: from facts about the boot, from other decisions, and from what is usual. */
final class Priors {
    static final double LEAST_COST = 1;

    static final int PAGE_TABLE_ISOLATION = 7 * 32 + 11;
    static final int KERNEL_IBRS = 7 * 32 + 12;
    static final int FILL_RETURNS_ON_SWITCH = 7 * 32 + 19;
    static final int CALL_DEPTH = 11 * 32 + 19;
    static final int CLEAR_BRANCH_HISTORY = 21 * 32 + 1;

    private static final int ALWAYS = 3 * 32 + 21;
    private static final int XEN = 8 * 32 + 16;
    private static final int FAST_STRINGS = 9 * 32 + 9;
    private static final int FENCE_SWAPGS_KERNEL = 11 * 32 + 5;
    private static final int UNTRAIN_RETURNS = 11 * 32 + 15;

    /** The features that untrain the return predictor, each with the return thunk that it goes with. */
    private static final Map<Integer, String> UNTRAINING =
            Map.of(11 * 32 + 24, "srso_return_thunk", 11 * 32 + 25, "srso_alias_return_thunk");

    /** SYSRET_SS_ATTRS, a bug that only AMD processors have. */
    private static final int AMD_ONLY = 22 * 32 + 8;

    private static final double VARIES = 3;
    private static final double SELDOM = 6;
    private static final double RARE = 9;
    private static final double NEVER = 20;
    private static final String USUAL = "usual for a booted kernel";

    /** Features of every processor that has Intel PT, besides those of word 0. An emulated one may lack them. */
    private static final Set<Integer> COMMON = Set.of(
            32 + 27,
            3 * 32 + 16,
            3 * 32 + 20,
            4 * 32 + 13,
            4 * 32 + 17,
            4 * 32 + 20,
            4 * 32 + 23,
            4 * 32 + 26,
            4 * 32 + 30,
            9 * 32,
            9 * 32 + 7,
            9 * 32 + 9,
            9 * 32 + 10,
            9 * 32 + 20,
            9 * 32 + 23,
            10 * 32,
            20 * 32 + 2);

    /** Features that many machines have, and many lack. */
    private static final Set<Integer> MIXED = Set.of(
            3 * 32 + 28,
            4 * 32 + 31,
            8 * 32 + 20,
            8 * 32 + 21,
            10 * 32 + 1,
            10 * 32 + 3,
            16 * 32 + 4,
            18 * 32 + 4,
            PAGE_TABLE_ISOLATION,
            CLEAR_BRANCH_HISTORY,
            AMD_ONLY,
            UNTRAIN_RETURNS);

    /** Keys that booting sets, whatever the file has. */
    private static final Map<String, String> BOOTED_KEYS = Map.of(
            "key:__use_tsc",
            "on",
            "key:__sched_clock_stable",
            "on",
            "key:sched_clock_running",
            "on",
            "key:crng_is_ready",
            "on",
            "key:timers_nohz_active",
            "on",
            "key:timers_migration_enabled",
            "on",
            "key:deferred_pages",
            "off");

    /** The static calls under preempt=voluntary, the usual model. */
    private static final Map<String, String> VOLUNTARY = Map.of(
            "call:cond_resched",
            "__cond_resched",
            "call:might_resched",
            "__cond_resched",
            "call:preempt_schedule",
            "none",
            "call:preempt_schedule_notrace",
            "none",
            "call:irqentry_exit_cond_resched",
            "none");

    /**
     * The likeliest value.
     *
     * @param weight the cost of any other, in bits
     * @param isStated whether the recording or the user says so outright
     */
    record Prior(int value, double weight, String reason, boolean isStated) {}

    /** Whether hardly any return is compressed, as when a thunk makes each one go astray. */
    boolean returnsAreSpelledOut;

    private final Beliefs beliefs;
    private final PatchSites sites;
    private final Targets targets;
    private final Map<Belief, Prior> facts;

    Priors(Beliefs beliefs, Targets targets, Map<Belief, Prior> facts) {
        this.beliefs = beliefs;
        this.targets = targets;
        this.facts = facts;
        sites = beliefs.sites;
    }

    /** Evidence that is short of proof. Facts that are known already go before it. */
    void suggest(Belief belief, int value, String reason) {
        facts.putIfAbsent(belief, new Prior(value, RARE, reason, false));
    }

    /** How many of its values a search tries. A pointer that is empty in the file must have been given a target. */
    int candidates(Belief belief, boolean isWide) {
        Decision decision = belief.decision;
        if (!decision.isOpen()) {
            return decision.size();
        } else if (!isWide && decision.target(0) != 0) {
            return 1;
        }
        targets.addByName(belief);
        return decision.size();
    }

    double cost(Belief belief, int value) {
        Prior prior = of(belief);
        return value == prior.value ? 0 : prior.weight + (belief.decision.isOpen() ? Math.log1p(value) : 0);
    }

    Prior of(Belief belief) {
        Prior fact = facts.get(belief);
        return fact != null
                ? fact
                : switch (belief.decision.kind) {
                    case FEATURE -> ofFeature((int) belief.decision.subject);
                    case STATIC_KEY -> ofKey(belief.decision);
                    case STATIC_CALL, PARAVIRT_OP -> ofPointer(belief.decision);
                    case MODE -> ofMode(belief.decision);
                };
    }

    private Prior ofFeature(int number) {
        if (number == ALWAYS || number == XEN) {
            return flag(number == ALWAYS, NEVER, USUAL);
        } else if (number == FILL_RETURNS_ON_SWITCH || number == FENCE_SWAPGS_KERNEL) {
            return flag(isOn(PAGE_TABLE_ISOLATION), VARIES, "goes with page-table isolation");
        } else if (UNTRAINING.containsKey(number)) {
            return flag(returnThunk().equals(UNTRAINING.get(number)), RARE, "goes with the return thunk");
        } else if (number == sites.retpolineFeature) {
            boolean isNeeded = isMitigated()
                    && (isOn(PAGE_TABLE_ISOLATION)
                            || isOn(AMD_ONLY)
                            || returnThunk().matches("(srso|retbleed|zen).*"));
            return flag(
                    isNeeded,
                    VARIES,
                    isNeeded
                            ? "Spectre v2 is mitigated, on a CPU that seems too old for enhanced IBRS"
                            : "nothing shows a CPU that needs retpolines with Spectre v2 mitigated");
        } else if (number == sites.clearBuffersFeature) {
            return flag(clearsBuffers(), VARIES, "goes with the other mitigations for older Intel CPUs");
        }
        boolean isCommon = number < 32 || COMMON.contains(number) || number == 3 * 32 + 18;
        return flag(isCommon, isCommon || MIXED.contains(number) ? VARIES : SELDOM, USUAL);
    }

    private Prior ofKey(Decision key) {
        if (key.name.endsWith("_idle_clear")) {
            return new Prior(
                    key.numberOf(clearsBuffers() ? "on" : "off"), VARIES, "goes with clearing CPU buffers", false);
        }
        String booted = BOOTED_KEYS.get(key.name);
        boolean isSwitchedByHand =
                key.name.startsWith("key:__tracepoint_") || key.name.startsWith("key:sched_feat_keys");
        return booted != null
                ? new Prior(key.numberOf(booted), VARIES, USUAL, false)
                : new Prior(0, isSwitchedByHand ? RARE : SELDOM - 1, "as in vmlinux", false);
    }

    private Prior ofPointer(Decision pointer) {
        String voluntary = VOLUNTARY.get(pointer.name);
        if (voluntary == null || pointer.numberOf(voluntary) < 0) {
            return new Prior(0, pointer.target(0) == 0 ? LEAST_COST : SELDOM, "as in vmlinux", false);
        }
        // cond_resched is switched off just when the kernel can be preempted anywhere.
        Belief yields = beliefs.named("call:cond_resched");
        boolean isFull = yields != null
                && !yields.decision.equals(pointer)
                && !yields.decision.value(yields.value).equals("__cond_resched");
        return new Prior(
                preemptionValue(pointer, isFull ? "full" : "voluntary"),
                VARIES,
                isFull ? "goes with preempt=full" : "usual, as with preempt=voluntary",
                false);
    }

    /** -1 if the decision has nothing to do with preemption. */
    static int preemptionValue(Decision call, String model) {
        String voluntary = VOLUNTARY.get(call.name);
        boolean differs = model.equals("full")
                || model.equals("lazy")
                || (model.equals("none") && call.name.equals("call:might_resched"));
        if (voluntary == null || call.size() != 2) {
            return -1;
        }
        return differs ? 1 - call.numberOf(voluntary) : call.numberOf(voluntary);
    }

    private Prior ofMode(Decision mode) {
        return switch (mode.name) {
            case "return-thunk" -> ofReturnThunk(mode);
            case "paravirt", "ftrace" -> flag(true, NEVER, "every kernel does so at boot");
            default -> flag(false, SELDOM, USUAL);
        };
    }

    private Prior ofReturnThunk(Decision thunk) {
        // The two thunks against SRSO leave the same packets. Zen 3, the first to need the alias, is also the first
        // with ERMS.
        int srso = thunk.numberOf(isOn(FAST_STRINGS) ? "srso_alias_return_thunk" : "srso_return_thunk");
        int untrained = Math.max(thunk.numberOf("retbleed_return_thunk"), thunk.numberOf("zen_return_thunk"));
        int its = thunk.numberOf("its_return_thunk");
        boolean isUntrained =
                isOn(UNTRAIN_RETURNS) || UNTRAINING.keySet().stream().anyMatch(this::isOn);
        if (srso >= 0 && (returnThunk().startsWith("srso_") || (isUntrained && returnsAreSpelledOut))) {
            return new Prior(srso, VARIES, "usual for an AMD CPU with these features", false);
        } else if (untrained >= 0 && isUntrained) {
            return new Prior(untrained, VARIES, "goes with untraining the return predictor", false);
        } else if (its >= 0
                && isOn(sites.retpolineFeature)
                && !isOn(sites.fenceFeature)
                && isOn(PAGE_TABLE_ISOLATION)) {
            return new Prior(its, VARIES, "usual with retpolines on an older Intel CPU", false);
        }
        return new Prior(
                thunk.numberOf(Decisions.NONE), VARIES, "nothing shows a mitigation that needs a thunk", false);
    }

    private boolean isMitigated() {
        Belief filling = beliefs.subject(FILL_RETURNS_ON_SWITCH);
        if (filling != null && filling.hasRun()) {
            return filling.value == Decision.ON;
        }
        return isOn(PAGE_TABLE_ISOLATION) || isOn(CLEAR_BRANCH_HISTORY);
    }

    private boolean clearsBuffers() {
        return isOn(PAGE_TABLE_ISOLATION);
    }

    private String returnThunk() {
        Belief thunk = requireNonNull(beliefs.named("return-thunk"));
        return thunk.decision.value(thunk.value);
    }

    private boolean isOn(int feature) {
        Belief belief = beliefs.subject(feature);
        return belief != null && belief.value == Decision.ON;
    }

    private static Prior flag(boolean isOn, double weight, String reason) {
        return new Prior(isOn ? Decision.ON : Decision.OFF, weight, reason, false);
    }
}
