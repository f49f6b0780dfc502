package dev.pugmark.stack.unwind;

import dev.pugmark.stack.code.ControlFlow;
import it.unimi.dsi.fastutil.longs.LongList;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the code around a site says of calls and of the states that can follow it, in addresses of the process. */
final class Surroundings {
    /** An interrupt comes within some dozens of instructions. This many cover the branches on the way. */
    private static final int FAR = 192;

    /** {@code site} is where control is, or for a call where it will return. */
    record State(ControlFlow.Where where, Site site) {}

    private final Sites sites;
    private final Site site;
    private final UnwindTables tables;
    /** From a link-time address to the process's. */
    private final long bias;

    /** The start of the site's function; 0 if it is not known. */
    final long function;
    /** For a return address, see {@link UnwindTables#calleesOf}. */
    private final LongSet callees;

    private @Nullable Boolean isOnlyCalledByName;
    private @Nullable List<State> near;
    private @Nullable List<State> far;
    private @Nullable List<Site> directCallers;
    private @Nullable List<Site> openCallsOfCallees;

    Surroundings(Sites sites, Site site, UnwindTables tables, long link) {
        this.sites = sites;
        this.site = site;
        this.tables = tables;
        bias = site.instruction() - link;
        long start = tables.functionStart(link);
        function = start < 0 ? 0 : start + bias;
        callees = site.isReturn ? tables.calleesOf(tables.flow().targetOfCallBefore(link + 1)) : LongSet.of();
    }

    /** Whether the code says that the call before this site leads to the function of {@code inner}. */
    boolean names(Surroundings inner) {
        return inner.function != 0 && callees.contains(inner.function - bias);
    }

    boolean mayLeadTo(Surroundings inner) {
        return inner.function == 0
                || names(inner)
                || (callees.contains(ControlFlow.INDIRECT) && !inner.isOnlyCalledByName());
    }

    boolean isOnlyCalledByName() {
        if (isOnlyCalledByName == null) {
            isOnlyCalledByName = tables.flow().references().isOnlyCalledByName(function - bias);
        }
        return isOnlyCalledByName;
    }

    /** The states after the site's own instruction, then the one before it. */
    List<State> near() {
        if (near == null) {
            near = states(1);
            near.add(new State(ControlFlow.Where.AT, site));
        }
        return near;
    }

    /** The later states, nearest first, without those whose frame is laid out like an earlier one's. */
    List<State> far() {
        if (far == null) {
            far = states(FAR);
        }
        return far;
    }

    /** Where the calls that name the site's function return to. */
    List<Site> directCallers() {
        if (directCallers == null) {
            directCallers = function == 0
                    ? List.of()
                    : returns(tables.flow().references().returnsFrom(function - bias));
        }
        return directCallers;
    }

    /** In the functions that return here, where the calls through pointers, stubs and tail calls return to. */
    List<Site> openCallsOfCallees() {
        if (openCallsOfCallees == null) {
            openCallsOfCallees = new ArrayList<>();
            for (long callee : callees.toLongArray()) {
                if (callee != ControlFlow.INDIRECT) {
                    openCallsOfCallees.addAll(returns(tables.openCallsIn(callee)));
                }
            }
        }
        return openCallsOfCallees;
    }

    private List<State> states(int instructions) {
        List<State> states = new ArrayList<>();
        Set<Object> seen = new HashSet<>();
        for (ControlFlow.Step step : tables.flow().stepsFrom(site.address - bias, instructions)) {
            Site at = step.where() == ControlFlow.Where.RETURNED
                    ? site
                    : sites.at(site.code, step.address() + bias, step.where() == ControlFlow.Where.IN_CALL);
            if (at.rule != null && (step.where() != ControlFlow.Where.AT || seen.add(at.rule))) {
                states.add(new State(step.where(), at));
            }
        }
        return states;
    }

    private List<Site> returns(LongList links) {
        List<Site> returns = new ArrayList<>();
        for (int i = 0; i < links.size(); i++) {
            returns.add(sites.at(site.code, links.getLong(i) + bias, true));
        }
        return returns;
    }
}
