package dev.pugmark.trace.patch;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.binary.elf.ElfFile;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Every site of one kernel, moved by one KASLR offset. Addresses are link addresses. */
public final class PatchSites {
    private static final byte[] VERW = {0x0f, 0x00, 0x2d};
    private static final int INDEX_BITS = 24;
    private static final int MOST_TEXT = 1 << 28;

    public final KernelFile file;
    public final Decisions decisions;
    public final long slide;

    /** The numbers of features that have had several; -1 where the kernel lacks one. */
    public final int retpolineFeature;

    public final int fenceFeature;
    public final int clearBuffersFeature;

    /** Whether operands show the addresses that they had. */
    public final boolean isRelocated;

    private final KernelFile.Table text;
    private final List<Site> sites = new ArrayList<>();
    private final LongArrayList ends = new LongArrayList();

    /** {@code relocationSource} is the kernel's own file, or its vmlinuz. */
    public PatchSites(KernelFile file, ElfFile relocationSource, long slide) {
        this.file = file;
        this.slide = slide;
        Relocations relocations = new Relocations(relocationSource, slide);
        isRelocated = relocations.areKnown();
        KernelFile.Table disk = file.table(".text");
        if (disk.size() > MOST_TEXT) {
            throw disk.bytes().damaged(0, "the kernel's code is over the limit of 256 MiB");
        }
        text = relocations.apply(disk, ".text");
        Tables tables = new Tables(file);
        decisions = tables.decisions;
        Paravirt paravirt = new Paravirt(tables);
        Alternatives alternatives = new Alternatives(
                tables, paravirt, relocations.apply(file.table(".altinstr_replacement"), ".altinstr_replacement"));
        Thunks thunks = new Thunks(
                tables,
                alternatives,
                relocations.apply(file.table("skl_call_thunk_template", "skl_call_thunk_tail"), ".rodata"));
        retpolineFeature = thunks.retpolineFeature;
        fenceFeature = thunks.fenceFeature;
        int withVerw = alternatives.featureOf(0, VERW);
        clearBuffersFeature = withVerw >= 0 ? withVerw : file.isAtLeast(6, 2) ? 3 * 32 + 18 : 11 * 32 + 18;

        thunks.addPatches(text.bytes());
        alternatives.addPatches();
        paravirt.addPatches(text.bytes());
        thunks.addCallDepthPatches();
        new Switches(tables, thunks, text.bytes()).addPatches();
        SmallChanges.addPatches(tables, text.bytes());
        join(tables.patches);
    }

    /** Sorts the patches by address, and makes one site of those that overlap, in the order in which they were added. */
    private void join(List<Patch> patches) {
        if (patches.size() >= 1 << INDEX_BITS) {
            throw text.bytes().damaged(0, "the patch tables are over the limit of 16 million entries");
        }
        long[] order = new long[patches.size()];
        for (int i = 0; i < order.length; i++) {
            order[i] = (patches.get(i).address() - file.textStart) << INDEX_BITS | i;
        }
        Arrays.sort(order);
        for (int first = 0, next; first < order.length; first = next) {
            long start = file.textStart + (order[first] >>> INDEX_BITS);
            long end = start + 1;
            for (next = first; next < order.length && file.textStart + (order[next] >>> INDEX_BITS) < end; next++) {
                order[next] &= (1 << INDEX_BITS) - 1;
                Patch patch = patches.get((int) order[next]);
                end = Math.max(end, patch.address() + patch.length());
            }
            Arrays.sort(order, first, next);
            Patch[] joined = new Patch[next - first];
            for (int i = first; i < next; i++) {
                joined[i - first] = patches.get((int) order[i]);
            }
            sites.add(new Site(start, (int) (end - start), List.of(joined), text));
            ends.add(end);
        }
    }

    /** In the order of their addresses. */
    public List<Site> all() {
        return sites;
    }

    /** The site that holds an address, or else the next one; null after the last. */
    public @Nullable Site atOrAfter(long address) {
        int found = Arrays.binarySearch(ends.elements(), 0, ends.size(), address);
        int index = found >= 0 ? found + 1 : -found - 1;
        return index < sites.size() ? sites.get(index) : null;
    }

    /** The whole text, relocated but not patched. */
    public Bytes unpatched() {
        return text.bytes();
    }

    /** The whole text. */
    public Bytes textFor(Choices choices) {
        ByteBuffer copy = ByteBuffer.allocateDirect(text.size())
                .put(text.bytes().asBuffer())
                .flip();
        for (Site site : sites) {
            copy.put((int) (site.start - file.textStart), site.textFor(choices).bytes());
        }
        return Bytes.of(copy, ByteOrder.LITTLE_ENDIAN, text.bytes().origin() + ", patched", 0);
    }
}
