package dev.pugmark.trace.kernel;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Images;
import dev.pugmark.machine.image.Kernel;
import dev.pugmark.machine.image.KernelHints;
import dev.pugmark.machine.image.Vmlinux;
import dev.pugmark.trace.flow.Pokes;
import dev.pugmark.trace.patch.KernelFile;
import dev.pugmark.trace.patch.PatchSites;
import dev.pugmark.trace.patch.Site;
import dev.pugmark.trace.pt.PacketEvents;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How the traced kernel had patched itself: read off its live text where there is some, and otherwise inferred from the trace. */
public final class KernelPatches {
    /** So many contradictions at the start can come from a processor that defers its TIPs. */
    private static final int SUSPICIOUS = 3;

    final Kernel kernel;
    final Beliefs beliefs;
    final CodeGraph graph;
    final Kernel.Slide slide;
    final LiveReading.@Nullable Audit audit;
    int unexplained;

    /** Why the given offset is probably wrong; empty if nothing speaks against it. */
    final String offsetDoubt;

    private final Image image;
    private final Priors priors;
    private final Targets targets;
    private Long2ObjectOpenHashMap<Belief> dependents = new Long2ObjectOpenHashMap<>();

    /** {@code images} must have a host kernel with a vmlinux. */
    KernelPatches(Images images, List<Stretch> stretches, Pokes pokes) {
        image = requireNonNull(images.hostImage());
        kernel = requireNonNull(images.hostKernel());
        Vmlinux vmlinux = requireNonNull(kernel.vmlinux());
        KernelFile file = new KernelFile(vmlinux);
        slide = Kaslr.locate(kernel, stretches);
        offsetDoubt = Kaslr.doubt(kernel, stretches);
        beliefs = new Beliefs(new PatchSites(file, relocationSource(kernel.hints(), vmlinux.elf()), slide.offset()));
        graph = new CodeGraph(beliefs, image, pokes.addresses());
        targets = new Targets(file, graph);
        priors =
                new Priors(beliefs, targets, BootFacts.of(beliefs, images.data().header(), kernel.hints()));
        Assumptions.apply(kernel.hints().assumptions(), beliefs);
        ElfFile live = kernel.liveText();
        audit = live == null ? null : new LiveReading(beliefs, live).read(priors);
        infer(stretches);
        remarkOnCuts(stretches, images.data().findings());
    }

    private static void remarkOnCuts(List<Stretch> stretches, Findings findings) {
        long cut = stretches.stream().filter(Stretch::wasCut).count();
        if (cut > 0) {
            findings.add(FindingKind.CODE_UNSURE
                    .about(
                            "kernel patches",
                            "kernel patches: in " + Numbers.count(cut, "place") + " the trace has more than "
                                    + PacketEvents.MOST_EVENTS + " branches between two PSBs")
                    .consequence(", and the rest of them were not used for inference")
                    .remedy(". Record with a lower psb_period, or with --kcore")
                    .times(cut));
        }
    }

    static ElfFile relocationSource(KernelHints hints, ElfFile vmlinux) {
        ElfFile source = hints.vmlinuz() == null ? vmlinux : Vmlinux.open(hints.vmlinuz());
        if (!Objects.equals(source.buildId(), vmlinux.buildId())) {
            throw new PugmarkException("--vmlinuz " + hints.vmlinuz() + " is another build than "
                    + vmlinux.file().name() + ". Give the two files of one kernel");
        }
        return source;
    }

    private void infer(List<Stretch> stretches) {
        Walker walker = new Walker(graph);
        List<Stretch> head = stretches.subList(0, Math.min(2, stretches.size()));
        Solver solver = solve(walker, head);
        int strictMisfits = solver.unexplained();
        if (strictMisfits >= SUSPICIOUS) {
            walker.allowsDeferredTips = true;
            solver = solve(walker, head);
            walker.allowsDeferredTips = 2 * solver.unexplained() < strictMisfits;
            solver = walker.allowsDeferredTips ? solver : solve(walker, head);
        }
        solver.solve(stretches.subList(head.size(), stretches.size()));
        unexplained = solver.unexplained();

        Proof proof = new Proof(beliefs, graph, walker, priors, solver);
        proof.settle();
        if (!offsetDoubt.isEmpty() || (unexplained > 0 && 2 * unexplained >= stretches.size())) {
            // Over code that may not be the traced kernel's, a contradiction proves nothing.
            beliefs.all.forEach(belief -> belief.hasSoundUse = false);
        }
        proof.judge();
        dependents = proof.dependents;
    }

    private Solver solve(Walker walker, List<Stretch> stretches) {
        for (int round = 0; round < 2; round++) {
            for (Belief belief : beliefs.all) {
                belief.flips.clear();
                belief.forgetUses();
                belief.value = belief.isFixed ? belief.value : priors.of(belief).value();
            }
        }
        stretches.forEach(Stretch::forgetFailures);
        Solver solver = new Solver(beliefs, walker, priors, targets);
        solver.solve(stretches);
        return solver;
    }

    /** Makes the decoder use the text that follows from the decisions, and says how sure that is. */
    void install(Findings findings) {
        kernel.useInferredText(beliefs.sites.textFor(beliefs));
        image.markAssumed(address -> {
            Belief belief = dependents.get(address);
            return belief == null ? null : belief.setting();
        });
        for (Belief belief : beliefs.all) {
            belief.flips.forEach(flip -> install(belief, flip));
        }
        if (!offsetDoubt.isEmpty()) {
            findings.add(FindingKind.CODE_UNSURE.about("--kaslr", offsetDoubt));
        }
        findings.add(summary());
        if (unexplained > 0) {
            findings.add(FindingKind.CODE_UNSURE
                    .about(
                            "kernel patches",
                            "kernel patches: no choice of them fits the trace in "
                                    + Numbers.count(unexplained, "place"))
                    .consequence(
                            ". The vmlinux, its offset or an --assume may be wrong, or code was changed in a way that has no table, as by kprobes or a live patch")
                    .remedy(". Record with --kcore")
                    .times(unexplained)
                    .headline("Kernel code does not fit the trace"));
        }
    }

    private Finding summary() {
        long assumed = beliefs.all.stream()
                .filter(belief -> belief.hasRun() && belief.status == Belief.Status.ASSUMED)
                .count();
        return (assumed == 0 ? FindingKind.PATCHES_PROVED : FindingKind.CODE_UNSURE)
                .about("kernel patches", new PatchListing(this).summary())
                .times(assumed)
                .headline((assumed == 0 ? "No" : assumed) + (assumed > 1 ? " kernel patches" : " kernel patch")
                        + " assumed");
    }

    private void install(Belief belief, Belief.Flip flip) {
        Stretch stretch = flip.stretch();
        for (Site site : belief.sites) {
            byte[] before = site.textFor(decision -> beliefs.about(decision).valueAt(stretch, flip.event() - 1))
                    .bytes();
            byte[] after = site.textFor(decision -> beliefs.about(decision).valueAt(stretch, flip.event()))
                    .bytes();
            stretch.stream
                    .rewrites()
                    .add(
                            stretch.events().offset(flip.event()),
                            site.start + slide.offset(),
                            bytesOf(before),
                            bytesOf(after));
        }
    }

    private static Bytes bytesOf(byte[] text) {
        return Bytes.copyOf(text, ByteOrder.LITTLE_ENDIAN, "a patch site");
    }
}
