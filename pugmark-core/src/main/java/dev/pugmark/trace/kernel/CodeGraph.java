package dev.pugmark.trace.kernel;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.binary.isa.X86Decoder;
import dev.pugmark.machine.image.Image;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Code;
import dev.pugmark.trace.flow.X86Blocks;
import dev.pugmark.trace.patch.PatchSites;
import dev.pugmark.trace.patch.Site;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The kernel's text in all its versions at once, read as far as a walk has needed it. Addresses are traced ones. */
final class CodeGraph {
    /** An address. Outside the sites it has one way on, and inside one for each text of the site. */
    static final class Place {
        final long address;

        @Nullable
        Hop hop;

        @Nullable
        Versions versions;

        Place(long address) {
            this.address = address;
        }
    }

    /** A block in one version of the text. */
    static final class Hop {
        final Block block;

        @Nullable
        Place following;

        @Nullable
        Place taken;

        /** How much more often it runs under the beliefs than under a trial. */
        int surplus;

        Hop(Block block) {
            this.block = block;
        }
    }

    /** The text of a site when the decisions that were asked have certain values. Equal texts share their hops. */
    static final class Variant {
        final Belief[] asked;

        /** Marks it as seen by one pass over a walk's sites. */
        long notedIn = -1;

        private final int[] answers;
        private final byte[] text;
        private final Code code;
        private final @Nullable Hop[] hops;

        Variant(Belief[] asked, int[] answers, byte[] text, Code code, @Nullable Hop[] hops) {
            this.asked = asked;
            this.answers = answers;
            this.text = text;
            this.code = code;
            this.hops = hops;
        }

        boolean holds(Stretch stretch, int event) {
            for (int i = 0; i < asked.length; i++) {
                if (asked[i].valueAt(stretch, event) != answers[i]) {
                    return false;
                }
            }
            return true;
        }

        private boolean canFlip() {
            for (Belief belief : asked) {
                if (!belief.flips.isEmpty()) {
                    return true;
                }
            }
            return false;
        }

        @Nullable
        Hop hopAt(long address) {
            int offset = (int) (address - code.start());
            if (hops[offset] == null) {
                hops[offset] = read(code, address);
            }
            return hops[offset];
        }
    }

    /** The texts of one site that have been asked for. */
    static final class Versions {
        final Site site;

        /** Whether TEXT_POKE records say what it held, which need not be any text of the tables. */
        final boolean isPoked;

        /** Whether an address in the trace lies inside it, which tells where its instructions begin. */
        boolean isLookedInto;

        private final List<Variant> variants = new ArrayList<>(2);
        private @Nullable Variant latest;
        private int latestWalk;

        Versions(Site site, boolean isPoked) {
            this.site = site;
            this.isPoked = isPoked;
        }
    }

    final long slide;

    private final Beliefs beliefs;
    private final PatchSites sites;
    private final Code whole;
    private final LongOpenHashSet poked;
    private final Long2ObjectOpenHashMap<Place> places = new Long2ObjectOpenHashMap<>();
    private final Long2ObjectOpenHashMap<Versions> versions = new Long2ObjectOpenHashMap<>();

    CodeGraph(Beliefs beliefs, Image image, long[] poked) {
        this.beliefs = beliefs;
        this.poked = new LongOpenHashSet(poked);
        sites = beliefs.sites;
        slide = sites.slide;
        long start = sites.file.textStart + slide;
        whole = Code.of(start, sites.unpatched().length(), sites.unpatched(), image, start);
    }

    /** Null outside the kernel's text. */
    @Nullable
    Place at(long address) {
        if (!whole.contains(address)) {
            return null;
        }
        Place place = places.get(address);
        if (place == null) {
            place = new Place(address);
            Site site = sites.atOrAfter(address - slide);
            if (site != null && site.start <= address - slide) {
                place.versions = versions.computeIfAbsent(
                        site.start, _ -> new Versions(site, poked.contains(site.start + slide)));
            } else {
                long end = (site == null ? sites.file.textEnd : site.start) + slide;
                place.hop = read(
                        whole.withBytes(address, end - address, whole.bytes().slice(address - whole.start())), address);
            }
            places.put(address, place);
        }
        return place;
    }

    @Nullable
    Place following(Hop hop) {
        if (hop.following == null) {
            hop.following = at(hop.block.end);
        }
        return hop.following;
    }

    @Nullable
    Place taken(Hop hop) {
        if (hop.taken == null) {
            hop.taken = at(hop.block.target);
        }
        return hop.taken;
    }

    /** Within one walk, only a flip changes a value. */
    Variant variantOf(Versions known, Stretch stretch, int event, int walk) {
        Variant variant = known.latest;
        if (variant == null || known.latestWalk != walk) {
            variant = find(known, stretch, event);
            known.latest = variant.canFlip() ? null : variant;
            known.latestWalk = walk;
        }
        return variant;
    }

    /** Whether no trace could tell the two texts of a site apart, as neither needs or leaves a packet. */
    boolean areAlike(Site site, byte[] one, byte[] other) {
        return Arrays.equals(one, other)
                || (!versions.get(site.start).isLookedInto && isPlain(site, one) && isPlain(site, other));
    }

    private boolean isPlain(Site site, byte[] text) {
        Code code = codeOf(site, text);
        Block block = X86Blocks.BITS_64.read(code, code.start());
        return block != null
                && block.kind == BranchKind.NONE
                && block.effect == Block.Effect.NONE
                && !code.contains(block.end);
    }

    private Variant find(Versions known, Stretch stretch, int event) {
        for (int i = known.variants.size() - 1; i >= 0; i--) {
            if (known.variants.get(i).holds(stretch, event)) {
                return known.variants.get(i);
            }
        }
        return newVariant(known, stretch, event);
    }

    /** For when the numbers of a decision's values are about to mean something else. */
    void forget(Versions known, Belief belief) {
        known.variants.removeIf(variant -> List.of(variant.asked).contains(belief));
    }

    List<Versions> sitesAsking(Belief belief) {
        return versions.values().stream()
                .filter(known -> known.variants.stream()
                        .anyMatch(variant -> List.of(variant.asked).contains(belief)))
                .toList();
    }

    private Variant newVariant(Versions known, Stretch stretch, int event) {
        Map<Belief, Integer> asked = new LinkedHashMap<>();
        byte[] text = known.site
                .textFor(decision ->
                        asked.computeIfAbsent(beliefs.about(decision), belief -> belief.valueAt(stretch, event)))
                .bytes();
        Variant twin = null;
        for (Variant other : known.variants) {
            twin = Arrays.equals(other.text, text) ? other : twin;
        }
        Variant variant = new Variant(
                asked.keySet().toArray(new Belief[0]),
                new IntArrayList(asked.values()).toIntArray(),
                text,
                twin == null ? codeOf(known.site, text) : twin.code,
                twin == null ? new Hop[text.length] : twin.hops);
        known.variants.add(variant);
        return variant;
    }

    /** Its last instruction may run on into the bytes after the site. */
    Code codeOf(Site site, byte[] text) {
        long offset = site.start - sites.file.textStart;
        byte[] padded = whole.bytes()
                .toArray(
                        offset,
                        Math.min(
                                text.length + X86Decoder.MAX_LENGTH,
                                whole.bytes().length() - offset));
        System.arraycopy(text, 0, padded, 0, text.length);
        return whole.withBytes(
                site.start + slide,
                text.length,
                Bytes.copyOf(padded, ByteOrder.LITTLE_ENDIAN, whole.bytes().origin()));
    }

    private static @Nullable Hop read(Code code, long address) {
        Block block = X86Blocks.BITS_64.read(code, address);
        return block == null ? null : new Hop(block);
    }
}
