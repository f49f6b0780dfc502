package dev.pugmark.trace.kernel;

import dev.pugmark.binary.isa.BranchKind;
import dev.pugmark.machine.image.Kernel;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Code;
import dev.pugmark.trace.flow.Disassembler;
import dev.pugmark.trace.flow.Flow;
import dev.pugmark.trace.flow.Gap;
import dev.pugmark.trace.flow.Mark;
import dev.pugmark.trace.flow.PacketNote;
import dev.pugmark.trace.flow.Step;
import dev.pugmark.trace.flow.Trace;
import dev.pugmark.trace.flow.X86Blocks;
import dev.pugmark.trace.patch.Mechanism;
import dev.pugmark.trace.patch.Site;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Follows a trace up to where it first contradicts the code on disk, and notes the patched sites on the way. */
public final class Divergence {
    /** A site that was passed, and that is not as on disk. */
    record Difference(
            long address,
            Mechanism mechanism,
            String onDisk,
            String ran,
            boolean isBranch,
            @Nullable Site site) {}

    /** To quote the packet, the trace is decoded again and far more slowly; but not for more instructions than this. */
    private static final long MOST_REPEATED = 5_000_000;

    final @Nullable KernelPatches patches;
    /** Without a vmlinux, the kernel's code on disk is not known. */
    final boolean readsLiveText;

    final Disassembler disassembler;
    final Map<Long, Difference> differences = new LinkedHashMap<>();
    final Set<Block> seen = new HashSet<>();
    long instructions;
    /** Null if the trace and the code agree. */
    @Nullable
    Gap mismatch;
    /** Of the mismatch: its stream, and the packet that does not fit. */
    Trace.@Nullable Source stream;

    String packet = "";

    /** The first gap with another cause, or the first such in the kernel. */
    @Nullable
    Gap otherGap;

    /** {@code decoder} makes a flow of a trace. */
    public Divergence(TraceInput input, Disassembler disassembler, Function<Trace, Flow> decoder) {
        this.disassembler = disassembler;
        input.useListing();
        List<Stretch> stretches = input.stretches();
        boolean entersKernel = Kaslr.entersKernel(stretches);
        patches = entersKernel && input.hasVmlinux()
                ? new KernelPatches(input.images(), stretches, input.store().pokes())
                : null;
        Kernel kernel = input.images().hostKernel();
        readsLiveText = entersKernel && patches == null && kernel != null && kernel.liveText() != null;
        if (patches != null) {
            patches.kernel.useInferredText(patches.beliefs.sites.unpatched());
        }
        try (Flow flow = decoder.apply(input.traces().apply(Trace.Depth.FLOW))) {
            for (Step step; mismatch == null && (step = flow.next()) != null; ) {
                if (step.mark == null) {
                    instructions += step.instructions;
                    Arrays.asList(step.blocks).subList(step.from, step.to).forEach(this::notice);
                } else if (step.mark == Mark.GAP && step.gap().cause() == Gap.Cause.MISMATCH) {
                    mismatch = step.gap();
                    stream = step.stream;
                } else if (step.mark == Mark.GAP
                        && (otherGap == null
                                || (otherGap.address() > 0 && step.gap().address() < 0))) {
                    otherGap = step.gap();
                }
            }
        }
        if (mismatch != null && instructions < MOST_REPEATED) {
            try (Flow flow = decoder.apply(input.traces().apply(Trace.Depth.PACKETS))) {
                packet = packetAtMismatch(flow);
            }
        }
    }

    private static String packetAtMismatch(Flow flow) {
        for (Step step; (step = flow.next()) != null; ) {
            if (step.mark == Mark.GAP && step.gap().cause() == Gap.Cause.MISMATCH) {
                long offset = step.gap().offset();
                return step.packets.stream()
                        .filter(note -> note.offset() == offset)
                        .map(PacketNote::text)
                        .findFirst()
                        .orElse("");
            }
        }
        return "";
    }

    private void notice(Block block) {
        if (block.start >= 0 || !seen.add(block) || readsLiveText) {
            return;
        }
        for (int i = 0; i < block.count; i++) {
            Difference difference = differenceAt(block, i);
            if (difference != null) {
                differences.putIfAbsent(difference.address, difference);
            }
        }
    }

    @Nullable
    Difference differenceAt(Block block, int instruction) {
        long address = block.address(instruction);
        if (patches == null) {
            KnownPatch known = KnownPatch.of(block, instruction);
            return known == null
                    ? null
                    : new Difference(
                            address,
                            known.mechanism(),
                            known.mechanism() == Mechanism.ALTERNATIVE
                                    ? "a row of nops"
                                    : disassembler.text(block, address, block.length(instruction)),
                            known.usualResult(),
                            true,
                            null);
        }
        Site site = patches.beliefs.sites.atOrAfter(address - patches.slide.offset());
        if (site == null || site.start > address - patches.slide.offset() || site.mechanism() == Mechanism.SMP_LOCK) {
            return null;
        }
        byte[] ran = site.textFor(patches.beliefs).bytes();
        if (Arrays.equals(ran, site.unpatched())) {
            return null;
        }
        Code before = patches.graph.codeOf(site, site.unpatched());
        Code after = patches.graph.codeOf(site, ran);
        return new Difference(
                before.start(),
                site.mechanism(),
                CodeWords.of(before, X86Blocks.BITS_64, disassembler),
                CodeWords.of(after, X86Blocks.BITS_64, disassembler),
                branches(before) || branches(after),
                site);
    }

    private static boolean branches(Code site) {
        Block first = site.blockAt(site.start(), X86Blocks.BITS_64);
        return first != null && first.kind != BranchKind.NONE;
    }
}
