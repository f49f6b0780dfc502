package dev.pugmark.trace.kernel;

import static java.util.Objects.requireNonNull;

import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.kernel.CodeGraph.Hop;
import dev.pugmark.trace.kernel.CodeGraph.Place;
import dev.pugmark.trace.kernel.CodeGraph.Variant;
import dev.pugmark.trace.patch.Site;
import dev.pugmark.trace.pt.PacketEvents;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Follows a stretch through the kernel's text as the beliefs have it, until the two contradict each other. Unlike the decoder it
 * can go back to any site that it has passed. Code outside the text is skipped, so user programs and modules are not needed.
 */
@SuppressWarnings("ReferenceEquality") // UNSEEN is a marker.
final class Walker {
    static final int TO_THE_END = Integer.MAX_VALUE;

    /** More blocks than this without a packet are a loop with no way out. */
    private static final int MOST_SILENT_BLOCKS = 1000;

    /** The bottom of a stack of calls that is not the real bottom. */
    private static final Frame UNSEEN = new Frame(null, 0, null);

    private record Frame(
            @Nullable Place returnPlace,
            int calledAt,
            @Nullable Frame below) {}

    /** A site that was passed, with all that is needed to go on from there. */
    record Use(
            Place place,
            Variant variant,
            int event,
            int skipped,
            int tipsTaken,
            @Nullable Frame calls,
            @Nullable Use previous) {
        int explained() {
            return event - skipped;
        }

        Site site() {
            return requireNonNull(place.versions).site;
        }
    }

    /** Whether a TIP may stand after the TNT packet that holds later branches, as on some processors. */
    boolean allowsDeferredTips;

    /** What each block that runs adds to its {@link Hop#surplus}. Those that it touches are collected. */
    int tally;

    final List<Hop> tallied = new ArrayList<>();

    /** The event that the walk ended at, the address there, and the last site before. */
    int event;

    long address;

    @Nullable
    Use lastUse;

    /** Returns that were compressed or spelled out, by whether a return went astray since their call. */
    final int[][] returns = new int[2][2];

    /** The steps of all walks so far, as a measure of work. */
    long work;

    private final CodeGraph graph;
    private Stretch stretch;
    private PacketEvents events;
    private @Nullable Place place;
    private @Nullable Frame calls;
    private int walks;
    private int skipped;
    private int tipsTaken;
    private int silentBlocks;
    private int lastStrayReturn;

    @SuppressWarnings("NullAway.Init") // Each walk sets its stretch.
    Walker(CodeGraph graph) {
        this.graph = graph;
    }

    /** The events that the walk has accounted for. */
    int explained() {
        return event - skipped;
    }

    boolean fits(Stretch whole) {
        return walk(whole, null, TO_THE_END);
    }

    /** Starts at a site, or at the beginning. True if it gets to the end, or has {@link #explained} {@code enough}. */
    boolean walk(Stretch next, @Nullable Use from, int enough) {
        walks++;
        stretch = next;
        events = next.events();
        place = from == null ? null : from.place;
        event = from == null ? 0 : from.event;
        skipped = from == null ? 0 : from.skipped;
        tipsTaken = from == null ? 0 : from.tipsTaken;
        calls = from == null ? null : from.calls;
        lastUse = from == null ? null : from.previous;
        silentBlocks = 0;
        lastStrayReturn = -1;
        for (; event < events.size() && explained() < enough; work++) {
            if (tipsTaken > 0 && events.kind(event) == PacketEvents.TIP) {
                tipsTaken--;
                event++;
            } else if (place == null) {
                seek();
            } else if (!step(place) && !isExcused()) {
                return false;
            }
        }
        return true;
    }

    private boolean isExcused() {
        int resume = stretch.excuse(event);
        if (resume >= 0) {
            skipped += resume - event;
            event = resume;
            loseTrack();
        }
        return resume >= 0;
    }

    private void loseTrack() {
        place = null;
        calls = UNSEEN;
        tipsTaken = 0;
    }

    /** Waits for an event that gives an address in the text. */
    private void seek() {
        byte kind = events.kind(event);
        if (kind == PacketEvents.TIP || kind == PacketEvents.START || kind == PacketEvents.ARRIVE) {
            land(events.address(event));
        } else if (kind == PacketEvents.LOST || kind == PacketEvents.DISABLE) {
            loseTrack();
        }
        event++;
        skipped++;
    }

    private void land(long target) {
        place = graph.at(target);
        silentBlocks = 0;
        if (place == null) {
            // Kernel code never returns from a call that user code made.
            calls = target < 0 ? UNSEEN : null;
        }
    }

    private boolean step(Place at) {
        address = at.address;
        byte kind = events.kind(event);
        boolean isFup = kind == PacketEvents.ARRIVE || kind == PacketEvents.INTERRUPT;
        if (isFup && events.address(event) == at.address) {
            return arrive(kind);
        } else if (kind == PacketEvents.LOST
                || kind == PacketEvents.START
                || (at.versions != null && at.versions.isPoked)) {
            loseTrack();
            return true;
        }
        Hop hop = at.versions == null ? at.hop : enter(at, at.versions);
        if (hop == null) {
            return false;
        }
        if (tally != 0) {
            count(hop);
        }
        if (isFup && hop.block.indexOf(events.address(event)) >= 0) {
            return arrive(kind);
        }
        return switch (hop.block.kind) {
            case NONE -> passPlain(hop, kind);
            case JUMP, CALL -> passDirect(hop, kind);
            case CONDITIONAL ->
                kind <= PacketEvents.TAKEN
                        ? takeBit(kind == PacketEvents.TAKEN ? graph.taken(hop) : graph.following(hop))
                        : stops(kind);
            case RETURN -> passReturn(kind);
            default -> passIndirect(hop, kind);
        };
    }

    private @Nullable Hop enter(Place at, CodeGraph.Versions versions) {
        Variant variant = graph.variantOf(versions, stretch, event, walks);
        if (at.address - graph.slide == versions.site.start) {
            lastUse = new Use(at, variant, event, skipped, tipsTaken, calls, lastUse);
        }
        return variant.hopAt(at.address);
    }

    private void count(Hop hop) {
        if (hop.surplus == 0) {
            tallied.add(hop);
        }
        hop.surplus += tally;
    }

    private boolean arrive(byte kind) {
        Place reached = graph.at(events.address(event));
        if (reached != null && reached.versions != null) {
            reached.versions.isLookedInto = true;
        }
        place = kind == PacketEvents.ARRIVE ? reached : null;
        silentBlocks = 0;
        event++;
        return true;
    }

    /** Where an address filter ends tracing is not known here, so the end contradicts nothing. */
    private boolean stops(byte kind) {
        if (kind == PacketEvents.DISABLE) {
            loseTrack();
        }
        return kind == PacketEvents.DISABLE;
    }

    private boolean passPlain(Hop hop, byte kind) {
        if (hop.block.effect == Block.Effect.SWITCH_PAGE_TABLES && kind == PacketEvents.PAGE_TABLES) {
            event++;
        } else if (hop.block.effect == Block.Effect.SWITCH_PAGE_TABLES && events.hasPageTables()) {
            return stops(kind);
        }
        return passSilently(graph.following(hop), kind);
    }

    private boolean passDirect(Hop hop, byte kind) {
        if (hop.block.isNearCall()) {
            calls = new Frame(graph.following(hop), event, calls);
        }
        return passSilently(graph.taken(hop), kind);
    }

    private boolean passSilently(@Nullable Place next, byte kind) {
        place = next;
        return (next != null && ++silentBlocks < MOST_SILENT_BLOCKS) || stops(kind);
    }

    private boolean takeBit(@Nullable Place next) {
        place = next;
        silentBlocks = 0;
        event += next == null ? 0 : 1;
        return next != null;
    }

    private boolean passReturn(byte kind) {
        Frame top = calls;
        if (kind == PacketEvents.TAKEN && top == UNSEEN) {
            loseTrack();
            return true;
        } else if (kind != PacketEvents.TIP && (kind != PacketEvents.TAKEN || top == null)) {
            return stops(kind);
        }
        Place expected = top == null ? null : top.returnPlace;
        if (top != null
                && expected != null
                && (kind == PacketEvents.TAKEN || expected.address == events.address(event))) {
            returns[top.calledAt <= lastStrayReturn ? 1 : 0][kind == PacketEvents.TIP ? 1 : 0]++;
        } else {
            lastStrayReturn = event;
        }
        calls = top == null || top == UNSEEN ? top : top.below;
        if (kind == PacketEvents.TAKEN) {
            return takeBit(expected);
        }
        land(events.address(event++));
        return true;
    }

    private boolean passIndirect(Hop hop, byte kind) {
        boolean isNear = hop.block.kind == BranchKind.INDIRECT_CALL || hop.block.kind == BranchKind.INDIRECT_JUMP;
        // Entering a guest or another task switches the page tables too.
        int tip = !isNear && kind == PacketEvents.PAGE_TABLES ? event + 1 : event;
        boolean isDeferred = allowsDeferredTips && kind <= PacketEvents.TAKEN;
        while (isDeferred && tip < events.size() && events.offset(tip) == events.offset(event)) {
            tip++;
        }
        tip += isDeferred ? tipsTaken : 0;
        if (tip >= events.size() || events.kind(tip) != PacketEvents.TIP) {
            return stops(tip < events.size() && !isDeferred ? events.kind(tip) : kind);
        }
        if (hop.block.kind == BranchKind.INDIRECT_CALL) {
            calls = new Frame(graph.following(hop), event, calls);
        }
        tipsTaken += isDeferred ? 1 : 0;
        event = isDeferred ? event : tip + 1;
        land(events.address(tip));
        return true;
    }
}
