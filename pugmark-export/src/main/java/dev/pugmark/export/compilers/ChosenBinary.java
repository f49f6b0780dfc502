package dev.pugmark.export.compilers;

import static dev.pugmark.base.bytes.Failures.refuseIf;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.branches.BranchSum;
import dev.pugmark.analysis.branches.CountedCode;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.machine.image.Binary;
import dev.pugmark.machine.image.Image;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** The one binary that a compiler's profile is for, with its counts and its file. */
public record ChosenBinary(CountedCode counts, Binary file, Set<String> events, List<Finding> findings) {
    private static final int FEW_SAMPLES = 1000;
    private static final int FEW_BRANCHES = 10_000;

    /** {@code choice} is a name, a recorded path, a build id or a file; empty for the busiest program. */
    public static ChosenBinary of(BranchSum sum, String choice) {
        List<CountedCode> all = sum.total().binaries().stream()
                .filter(code ->
                        code.image().kind() == Image.Kind.USER || code.image().kind() == Image.Kind.KERNEL)
                .filter(code -> code.weight() > 0 || !code.ranges().isEmpty())
                .toList();
        refuseIf(
                all.isEmpty(),
                "the profile would be empty: no sample or branch is in a binary."
                        + " pugmark info shows what was recorded; check the filters, or record for longer");
        List<Finding> findings = new ArrayList<>();
        CountedCode counts =
                choice.isEmpty() ? BinaryChoice.busiestProgram(all, findings) : BinaryChoice.named(all, choice);
        Image image = counts.image();
        Binary file = image.names().code();
        if (file == null) {
            Finding why = image.names().whyUnnamed();
            throw new PugmarkException("the profile needs " + image.path() + " as it was recorded, but "
                    + (why.fact().startsWith("the symbols stored") || image.kind() == Image.Kind.KERNEL
                            ? "that file was not found. Give it with "
                                    + (image.kind() == Image.Kind.KERNEL ? "--vmlinux FILE" : "--dso ./FILE")
                            : why.line()));
        }
        refuseIf(
                counts.contradictsCode(),
                file.elf().file().name() + " is not the binary that was recorded: the recorded addresses do not"
                        + " fit its instructions. Give the recorded build with --dso ./FILE");
        refuseIf(
                counts.hits().isEmpty()
                        && counts.ranges().isEmpty()
                        && !counts.isFrom(CountedCode.Source.SAMPLED_BRANCHES),
                "the profile would be empty: branches lead through " + image.shortName()
                        + ", but no sample or range is in it. Record all kinds of branch, with -j any, and for longer");
        findings.addAll(counts.findings());
        addIfFew(counts, findings);
        return new ChosenBinary(counts, file, sum.events(), findings);
    }

    Image image() {
        return counts.image();
    }

    /** Link-time; -1 for {@link CountedCode#OUTSIDE}, and for what the file does not load. */
    long addressOf(long offset) {
        return offset == CountedCode.OUTSIDE ? -1 : image().names().addressOf(offset);
    }

    /** Whether branches say what ran. If not, only the samples do. */
    boolean hasBranches() {
        return counts.isFrom(CountedCode.Source.SAMPLED_BRANCHES)
                || !counts.stretches().isEmpty();
    }

    private static void addIfFew(CountedCode counts, List<Finding> findings) {
        boolean isStacks = counts.isFrom(CountedCode.Source.BRANCH_STACKS);
        int enough = isStacks ? FEW_BRANCHES : FEW_SAMPLES;
        if (!counts.isFrom(CountedCode.Source.TRACE) && counts.weight() < enough) {
            findings.add(FindingKind.LEFT_OUT
                    .that(
                            counts.image().shortName(),
                            " has too few samples for a good profile: " + counts.weight()
                                    + (isStacks ? " branches" : "") + ", where " + enough + " are a start")
                    .consequence(". Code that is warm may be taken for cold")
                    .remedy(". Record for longer or more often, or give more recordings with -i"));
        }
    }
}
