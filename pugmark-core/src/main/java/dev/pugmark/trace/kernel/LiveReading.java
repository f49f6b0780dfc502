package dev.pugmark.trace.kernel;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.binary.isa.X86Decoder;
import dev.pugmark.trace.patch.Decision;
import dev.pugmark.trace.patch.Decisions;
import dev.pugmark.trace.patch.KernelFile;
import dev.pugmark.trace.patch.PatchSites;
import dev.pugmark.trace.patch.Site;
import dev.pugmark.trace.patch.SiteText;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the decisions off live text, and counts the bytes that no choice of them explains. */
public final class LiveReading {
    private static final int MOST_COMBINATIONS = 4096;

    /** How many bytes differ between the file and the live text, and the link addresses of those that are not explained. */
    public record Audit(long differing, LongArrayList unexplained) {}

    private final Beliefs beliefs;
    private final PatchSites sites;
    private final Bytes live;

    /** For each decision, the values that some site rules out. */
    private final Map<Decision, BitSet> excluded = new HashMap<>();

    private final Map<Decision, Integer> partial = new LinkedHashMap<>();
    private final Map<Decision, BitSet> possible = new HashMap<>();
    private int combinations;
    private int matches;

    LiveReading(Beliefs beliefs, ElfFile core) {
        this.beliefs = beliefs;
        sites = beliefs.sites;
        Bytes found = core.contentAt(sites.file.textStart + sites.slide);
        if (found.length() < sites.unpatched().length()) {
            throw new PugmarkException(core.file().name() + " does not hold the whole kernel at 0x"
                    + Long.toHexString(sites.file.textStart + sites.slide)
                    + ". Check that it and the vmlinux are of one kernel, or give --kaslr");
        }
        live = found;
    }

    Audit read(Priors priors) {
        List<Site> open = sites.all();
        for (int round = 0; round < 3; round++) {
            open = narrow(open);
        }
        // Where the text cannot tell two values apart, one is picked, and may then decide others.
        for (Belief belief : beliefs.all) {
            BitSet out = excludedOf(belief.decision);
            boolean isPlain = belief.decision.size() - out.cardinality() <= 1;
            int likeliest = priors.of(belief).value();
            int value = out.get(likeliest) ? out.nextClearBit(0) : likeliest;
            out.set(0, belief.decision.size());
            out.clear(value);
            if (!belief.isFixed) {
                belief.give(value, isPlain ? "the live text" : "fits the live text");
            }
            if (!isPlain) {
                open = narrow(open);
            }
        }
        return audit();
    }

    private BitSet excludedOf(Decision decision) {
        return excluded.computeIfAbsent(decision, _ -> new BitSet());
    }

    /** Returns those that several choices still match. */
    private List<Site> narrow(List<Site> some) {
        List<Site> open = new ArrayList<>();
        for (Site site : some) {
            if (narrow(site)) {
                open.add(site);
            }
        }
        return open;
    }

    /** Rules out the values that are in none of the site's matching texts. True if several still match. */
    private boolean narrow(Site site) {
        possible.clear();
        combinations = 0;
        matches = 0;
        enumerate(site);
        if (matches > 0 && combinations < MOST_COMBINATIONS) {
            possible.forEach((decision, values) -> {
                values.flip(0, decision.size());
                excludedOf(decision).or(values);
            });
        }
        return matches > 1;
    }

    private void enumerate(Site site) {
        @Nullable Decision[] unset = {null};
        SiteText text = site.textFor(decision -> {
            Integer value = partial.get(decision);
            unset[0] = value == null && unset[0] == null ? decision : unset[0];
            return value == null ? 0 : value;
        });
        Decision next = unset[0];
        if (next == null) {
            combinations++;
            noteIfMatching(site, text);
            return;
        }
        learnTarget(site, next);
        for (int value = 0; value < next.size() && combinations < MOST_COMBINATIONS; value++) {
            if (!excludedOf(next).get(value)) {
                partial.put(next, value);
                enumerate(site);
            }
        }
        partial.remove(next);
    }

    /** A decision that some matching text does not ask for is free. */
    private void noteIfMatching(Site site, SiteText text) {
        for (int i = 0; i < site.length; i++) {
            if (!text.isUnknown(i) && text.bytes()[i] != live.i8(offsetOf(site) + i)) {
                return;
            }
        }
        if (matches++ == 0) {
            partial.keySet().forEach(decision -> possible.put(decision, new BitSet()));
        }
        possible.keySet().retainAll(partial.keySet());
        possible.forEach((decision, values) -> values.set(requireNonNull(partial.get(decision))));
    }

    /** A pointer's values are not listed anywhere, so the branch in the live text adds one. */
    private void learnTarget(Site site, Decision pointer) {
        KernelFile file = sites.file;
        if (!pointer.isOpen() || !excludedOf(pointer).isEmpty()) {
            return;
        }
        X86Decoder decoder = new X86Decoder(64);
        if (decoder.decode(live, offsetOf(site)) >= 5 && decoder.branchKind().isDirect()) {
            long target = decoder.branchTarget(site.start);
            // With call depth tracking it is the padding before the function.
            target = file.isText(target) && !file.symbols().containsKey(target) ? (target + 15) & -16 : target;
            if (!file.describe(target).endsWith("_return_thunk")) {
                pointer.add(file.isText(target) ? file.describe(target) : "0x" + Long.toHexString(target), target);
            }
        }
        if (pointer.kind == Decision.Kind.STATIC_CALL) {
            pointer.add(Decisions.NONE, 0);
        }
        for (String name : pointer.kind == Decision.Kind.STATIC_CALL
                ? List.of("__static_call_return0")
                : List.of("nop_func", "_paravirt_nop")) {
            if (file.has(name)) {
                pointer.add(name, file.addressOf(name));
            }
        }
    }

    private int offsetOf(Site site) {
        return (int) (site.start - sites.file.textStart);
    }

    private Audit audit() {
        Bytes disk = sites.file.elf.content(".text");
        Bytes predicted = sites.textFor(beliefs);
        long differing = 0;
        LongArrayList unexplained = new LongArrayList();
        for (int at = 0; at < disk.length(); at++) {
            differing += live.i8(at) == disk.i8(at) ? 0 : 1;
            if (live.i8(at) != predicted.i8(at) && !isFilledInAtBoot(sites.file.textStart + at)) {
                unexplained.add(sites.file.textStart + at);
            }
        }
        return new Audit(differing, unexplained);
    }

    private boolean isFilledInAtBoot(long address) {
        Site site = sites.atOrAfter(address);
        return site != null && site.start <= address && site.textFor(beliefs).isUnknown((int) (address - site.start));
    }
}
