package dev.pugmark.export.compilers;

import dev.pugmark.analysis.annotate.Listing;
import dev.pugmark.analysis.disassembly.Instruction;
import dev.pugmark.binary.isa.BranchKind;
import java.util.Arrays;
import java.util.List;

/**
 * How often each instruction ran, up to a factor, judged from plain samples. Those fall on the slow instructions of a
 * block, though all run equally often, so each gets the block's mean.
 */
final class BlockEstimate {
    /** The count for one sample on each instruction, so that a fraction of that is not lost. */
    static final int SCALE = 16;

    private BlockEstimate() {}

    static long[] of(Listing listing, long[] samples) {
        List<Instruction> code = listing.instructions();
        boolean[] starts = new boolean[code.size() + 1];
        starts[code.size()] = true;
        for (int i = 0; i < code.size(); i++) {
            BranchKind kind = code.get(i).kind();
            starts[i + 1] |= kind != BranchKind.NONE && kind != BranchKind.CALL && kind != BranchKind.INDIRECT_CALL;
            int target = code.get(i).isJump() ? listing.indexOf(code.get(i).target()) : -1;
            starts[Math.max(0, target)] = true;
        }
        long[] counts = new long[code.size()];
        long sum = 0;
        for (int first = 0, i = 0; i < code.size(); i++) {
            sum += samples[i];
            if (starts[i + 1]) {
                Arrays.fill(counts, first, i + 1, Math.ceilDiv(SCALE * sum, i + 1 - first));
                first = i + 1;
                sum = 0;
            }
        }
        return counts;
    }
}
