package dev.pugmark.stack.unwind;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.stack.code.ControlFlow.Where;
import dev.pugmark.stack.unwind.Surroundings.State;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Unwinds a precise sample (PEBS, IBS). Its address is that of an instruction that has run; its other registers are
 * from one or more instructions later. So the states that can follow the address are tried, nearest first, until one
 * gives a stack whose calls lead to the sampled function. One for each thread.
 */
public final class PreciseUnwinder {
    /** How many words of the stack are searched for a return address. */
    private static final int SEARCHED_WORDS = 512;
    /** A function saves the frame pointer among its first pushes. */
    private static final int PUSHES = 6;
    /** A stack is believed once this many of its calls fit. */
    private static final int CHECKED_CALLS = 3;

    private static final int MOST_CALLERS = 4096;
    /** With more callers than this, following each of them far would find a fit by chance. */
    private static final int MOST_FAR_CALLERS = 64;

    private final Unwinder unwinder;
    private final Sites sites;
    private final StackCopy stack;
    private final UnwoundStack out;

    /** The best fit so far among the callers that the sampled function may have returned to. */
    private @Nullable Site caller;

    private int callerRank;
    private boolean otherCallFits;
    private boolean otherFunctionFits;

    public PreciseUnwinder(Unwinder unwinder, UnwoundStack out) {
        this.unwinder = unwinder;
        this.sites = unwinder.sites();
        this.stack = unwinder.stack();
        this.out = out;
    }

    /**
     * As {@link Unwinder#unwind}.
     *
     * @param interrupted where the kernel's own chain says that the thread was; 0 if there is none
     */
    public StackEnd unwind(
            long registerMask,
            Bytes record,
            int registersAt,
            int stackAt,
            int stackSize,
            long interrupted,
            CodeMap code) {
        if (!unwinder.load(registerMask, record, registersAt, stackAt, stackSize, out)) {
            return StackEnd.REGISTERS_MISSING;
        }
        Site sampled = sites.at(code, out.address(0), false);
        Surroundings around = sampled.rule == null ? null : sites.surroundings(sampled);
        if (around == null) {
            return unwinder.walkFrom(sampled, 0, 0, out);
        }
        StackEnd end = null;
        if (interrupted != 0 && interrupted != sampled.address) {
            // The kernel's chain starts where the interrupt came, and most kernels take the registers there too.
            Site late = sites.at(code, interrupted, false);
            end = around.function == 0 ? null : tryWalk(late, late, 0, 0);
            if (end != null) {
                return goBack(sampled, around) ? end : giveUp(sampled);
            }
        }
        end = tryStates(sampled, around, false, true);
        if (end != null) {
            return end;
        }
        end = tryStates(sampled, around, true, true);
        if (end != null) {
            out.replaceInnermost(2, out.address(1), out.isReturnAddress(1), UnwindMethod.INFERRED);
            out.replaceInnermost(0, sampled.address, false, UnwindMethod.SAMPLE);
            return end;
        }
        end = unwinder.walkFrom(sampled, 0, 0, out);
        boolean holds = out.size() == 1
                ? end != StackEnd.CORRUPT && (end != StackEnd.ROOT || sites.isEntryCode(sampled))
                : callsFit(code);
        return holds ? end : giveUp(sampled);
    }

    private StackEnd giveUp(Site sampled) {
        unwinder.keepOnly(sampled, out);
        return StackEnd.REGISTERS_LATE;
    }

    /** Leaves the stack of {@code origin} in {@link #out}. Null if no state fits, here and in the methods below. */
    private @Nullable StackEnd tryStates(Site origin, Surroundings around, boolean far, boolean mayHaveReturned) {
        List<State> states = far ? around.far() : around.near();
        boolean returns = false;
        for (int i = 0; i < states.size(); i++) {
            State state = states.get(i);
            StackEnd end = null;
            if (state.where() == Where.AT) {
                end = tryWalk(origin, state.site(), 0, 0);
                // Among many states, one fits a call through a pointer by chance.
                end = end != null
                                && far
                                && !isCalledByName(origin.code, around)
                                && !around.directCallers().isEmpty()
                        ? null
                        : end;
            } else if (state.where() == Where.IN_CALL) {
                end = tryInCall(origin, state.site(), far ? SEARCHED_WORDS : 1);
            } else if (mayHaveReturned && !far) {
                end = tryCallers(origin, around, false);
            }
            if (end != null) {
                return end;
            }
            returns |= state.where() == Where.RETURNED;
        }
        // Last, as it has the least to go by.
        if (!returns || !far || !mayHaveReturned) {
            return null;
        }
        StackEnd end = tryCallers(origin, around, false);
        return end != null ? end : tryCallers(origin, around, true);
    }

    /** Whatever was called, and however far it has come, the call's return address is on the stack. */
    private @Nullable StackEnd tryInCall(Site origin, Site returnSite, int words) {
        for (int word = 0; word < words && stack.holds(stack.start() + 8L * word, 8); word++) {
            long slot = stack.start() + 8L * word;
            for (int push = 0; push <= Math.min(word, PUSHES) && stack.word(slot) == returnSite.address; push++) {
                StackEnd end = tryWalk(origin, returnSite, 8 * (word + 1), push == 0 ? 0 : slot - 8L * push);
                if (end != null) {
                    return end;
                }
            }
        }
        return null;
    }

    /** Makes the sampled stack from the later one in {@link #out}. False if the function and its caller are gone. */
    private boolean goBack(Site sampled, Surroundings around) {
        for (int i = 0; i < out.size(); i++) {
            if (functionOf(siteOfFrame(sampled.code, i)) == around.function) {
                out.replaceInnermost(i + 1, sampled.address, false, UnwindMethod.SAMPLE);
                return true;
            }
        }
        List<Site> callers = around.directCallers();
        for (int i = 0; i < Math.min(out.size(), CHECKED_CALLS) && callers.size() <= MOST_CALLERS; i++) {
            long function = functionOf(siteOfFrame(sampled.code, i));
            for (int j = 0; function != 0 && j < callers.size(); j++) {
                if (functionOf(callers.get(j)) == function) {
                    out.replaceInnermost(i + 1, function, false, UnwindMethod.INFERRED);
                    out.replaceInnermost(0, sampled.address, false, UnwindMethod.SAMPLE);
                    return true;
                }
            }
        }
        return false;
    }

    private long functionOf(Site site) {
        Surroundings around = sites.surroundings(site);
        return around == null ? 0 : around.function;
    }

    /** After a return its address is below the copy. The caller is the one whose frame fits the stack. */
    private @Nullable StackEnd tryCallers(Site sampled, Surroundings around, boolean far) {
        caller = null;
        List<Site> direct = around.directCallers();
        if (direct.size() > (far ? MOST_FAR_CALLERS : MOST_CALLERS)) {
            return null;
        }
        weigh(direct, around, 0, far);
        // A call through a pointer or a stub is found from the other side: the caller's own return address names it.
        for (int word = 0; word < SEARCHED_WORDS && stack.holds(stack.start() + 8L * word, 8); word++) {
            long address = stack.word(stack.start() + 8L * word);
            Surroundings outer = caller != null || sampled.code.regionAt(address) == null
                    ? null
                    : sites.surroundings(sites.at(sampled.code, address, true));
            if (outer != null) {
                weigh(outer.openCallsOfCallees(), around, address, far);
            }
        }
        Site found = caller;
        Surroundings foundIn = found == null || otherFunctionFits ? null : sites.surroundings(found);
        if (found == null || foundIn == null) {
            return null;
        }
        StackEnd end = tryReturnedTo(found, foundIn, far);
        // Where several of its calls fit, only the function is known, and no line or inlined function is made up.
        out.replaceInnermost(
                1, otherCallFits ? foundIn.function : found.address, !otherCallFits, UnwindMethod.INFERRED);
        out.replaceInnermost(0, sampled.address, false, UnwindMethod.SAMPLE);
        return end;
    }

    /** {@code outer} is the return address that must come next, or 0 for any. */
    private void weigh(List<Site> candidates, Surroundings sampled, long outer, boolean far) {
        for (int i = 0; i < candidates.size(); i++) {
            Site candidate = candidates.get(i);
            Surroundings around = candidate.rule == null ? null : sites.surroundings(candidate);
            if (around == null
                    || around.function == 0
                    || !around.mayLeadTo(sampled)
                    || tryReturnedTo(candidate, around, far) == null
                    || (outer != 0 && out.address(1) != outer)) {
                continue;
            }
            // A call that names its function is better evidence than one through a pointer.
            int rank = (around.names(sampled) ? 2 : 0) + (isCalledByName(candidate.code, around) ? 1 : 0);
            Surroundings best = caller == null ? null : sites.surroundings(caller);
            if (best == null || rank > callerRank) {
                caller = candidate;
                callerRank = rank;
                otherCallFits = false;
                otherFunctionFits = false;
            } else if (rank == callerRank) {
                otherCallFits = true;
                otherFunctionFits |= best.function != around.function;
            }
        }
    }

    private @Nullable StackEnd tryReturnedTo(Site returnSite, Surroundings around, boolean far) {
        return far ? tryStates(returnSite, around, true, false) : tryWalk(returnSite, returnSite, 0, 0);
    }

    /** Walks from a state in the same frame as {@code origin}, which then heads the stack. */
    private @Nullable StackEnd tryWalk(Site origin, Site state, int skipped, long savedFramePointer) {
        StackEnd end = unwinder.walkFrom(state, skipped, savedFramePointer, out);
        out.replaceInnermost(1, origin.address, origin.isReturn, UnwindMethod.SAMPLE);
        // Any zero on the stack passes for the end of a thread, unless a table says so or enough calls fit.
        boolean isShort = out.size() <= (end == StackEnd.ROOT && !unwinder.endedAtOutermost() ? CHECKED_CALLS : 1);
        return end == StackEnd.CORRUPT || isShort || !callsFit(origin.code) ? null : end;
    }

    /** Whether each of the innermost return addresses follows a call that can lead to the frame inside it. */
    private boolean callsFit(CodeMap code) {
        Surroundings inner = sites.surroundings(siteOfFrame(code, 0));
        for (int i = 1; i <= CHECKED_CALLS && i < out.size() && out.isReturnAddress(i); i++) {
            Site site = siteOfFrame(code, i);
            Surroundings outer = sites.surroundings(site);
            if ((inner != null && outer != null && !outer.mayLeadTo(inner)) || !sites.canBeReturnedTo(site)) {
                return false;
            }
            inner = outer;
        }
        return true;
    }

    private boolean isCalledByName(CodeMap code, Surroundings innermost) {
        Surroundings outer = sites.surroundings(siteOfFrame(code, 1));
        return outer != null && outer.names(innermost);
    }

    private Site siteOfFrame(CodeMap code, int index) {
        return sites.at(code, out.address(index), out.isReturnAddress(index));
    }
}
