package dev.pugmark.trace.kernel;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.machine.image.Kernel;
import dev.pugmark.machine.image.Names;
import dev.pugmark.machine.image.Vmlinux;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.trace.flow.Block;
import dev.pugmark.trace.flow.Code;
import dev.pugmark.trace.flow.Disassembler;
import dev.pugmark.trace.flow.X86Blocks;
import dev.pugmark.trace.patch.KernelFile;
import dev.pugmark.trace.patch.PatchSites;
import dev.pugmark.trace.patch.Site;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Says what the kernel's file has in the place of an instruction that ran, where the two differ. */
public final class CodeOnDisk {
    private final @Nullable Kernel kernel;
    private final Disassembler disassembler;

    /** Read when the first kernel instruction is asked about. They stay null for a kernel that is not x86-64. */
    private @Nullable PatchSites sites;

    public CodeOnDisk(TraceInput input, Disassembler disassembler) {
        kernel = input.images().hostKernel();
        this.disassembler = disassembler;
    }

    /** Null if the instruction is as on disk, or if that cannot be known. */
    public @Nullable String noteOn(Block block, int instruction) {
        long address = block.address(instruction);
        if (address >= 0 || block.code.image().mode() == Misc.GUEST_KERNEL) {
            return null;
        }
        Vmlinux vmlinux = kernel == null ? null : kernel.vmlinux();
        if (kernel != null && vmlinux != null) {
            return compare(block, address, block.length(instruction), kernel, vmlinux);
        }
        boolean isListing = block.code.image().names() instanceof Names.OfTable
                && block.reader == X86Blocks.BITS_64
                && (kernel == null || kernel.liveText() == null);
        KnownPatch known = isListing ? KnownPatch.of(block, instruction) : null;
        return known == null
                ? null
                : "as on disk; what ran is usually " + known.usualResult() + " ("
                        + known.mechanism().label() + ")";
    }

    private @Nullable String compare(Block block, long address, int length, Kernel kernel, Vmlinux vmlinux) {
        long slide = kernel.slide().offset();
        if (sites == null && block.reader == X86Blocks.BITS_64) {
            sites = new PatchSites(
                    new KernelFile(vmlinux), KernelPatches.relocationSource(kernel.hints(), vmlinux.elf()), slide);
        }
        Bytes disk = sites != null ? sites.unpatched() : vmlinux.elf().content(".text");
        Site site = sites == null ? null : sites.atOrAfter(address - slide);
        site = site != null && site.start < address - slide + length ? site : null;
        if (site == null && sites != null && !sites.isRelocated && slide != 0) {
            // Any address in it may have been moved with the kernel.
            return null;
        }
        long start = site == null ? address : Math.min(address, site.start + slide);
        long size = (site == null ? address + length : Math.max(address + length, site.end() + slide)) - start;
        long at = start - slide - vmlinux.textAddress();
        if (!disk.contains(at, size)
                || Arrays.equals(block.bytesAt(address, length), disk.toArray(at + address - start, length))) {
            return null;
        }
        String patched =
                site == null ? "patched" : "patched (" + site.mechanism().label() + ")";
        String place = start == address ? "" : ", from " + Numbers.count(address - start, "byte") + " before";
        Code before = block.code.withBytes(start, size, disk.slice(at));
        return patched + "; on disk" + place + ": " + CodeWords.of(before, block.reader, disassembler);
    }
}
