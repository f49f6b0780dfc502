package dev.pugmark.export.compilers;

import static dev.pugmark.base.bytes.Failures.refuseIf;

import dev.pugmark.PugmarkException;
import dev.pugmark.analysis.branches.BranchSum;
import dev.pugmark.analysis.branches.CountedCode;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.binary.elf.BuildId;
import dev.pugmark.binary.elf.ElfFile;
import dev.pugmark.machine.image.Binary;
import dev.pugmark.machine.image.Image;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The one binary that a compiler's profile is for, with its counts and its file. */
public record ChosenBinary(CountedCode counts, Binary file, Set<String> events, List<Finding> findings) {
    private static final int FEW_SAMPLES = 1000;
    private static final int FEW_BRANCHES = 10_000;
    private static final int NAMES_SHOWN = 5;

    /** The file that a choice names: one with a slash, if it exists. */
    public static @Nullable Path fileNamedBy(String choice) {
        return choice.contains("/") && new File(choice).isFile() ? Path.of(choice) : null;
    }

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
        CountedCode counts = choice.isEmpty() ? busiestProgram(all, findings) : named(all, choice);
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
                file.elf().file().name() + " is not the binary that was recorded: most of the recorded ranges do not"
                        + " fit its instructions. Give the recorded build with --dso ./FILE");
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

    private static CountedCode busiestProgram(List<CountedCode> all, List<Finding> findings) {
        CountedCode chosen = all.stream()
                .filter(code -> code.image().kind() == Image.Kind.USER
                        && !code.image().shortName().matches("\\[.*|.*\\.so([.\\d]*)|linker(64)?"))
                .findFirst()
                .orElse(all.getFirst());
        if (all.size() > 1) {
            findings.add(FindingKind.LEFT_OUT
                    .about("--dso", "the profile is for " + chosen.image().path())
                    .remedy("; --dso chooses among " + names(all)));
        }
        return chosen;
    }

    private static CountedCode named(List<CountedCode> all, String choice) {
        Path file = fileNamedBy(choice);
        BuildId id = file == null ? null : ElfFile.open(file).buildId();
        String name = file == null ? choice : String.valueOf(file.getFileName());
        List<CountedCode> found = all.stream()
                .filter(code -> id != null
                        ? hasId(code, id)
                        : String.valueOf(code.image().buildId()).equals(choice))
                .toList();
        if (found.isEmpty()) {
            found = all.stream()
                    .filter(code -> code.image().shortName().equals(name)
                            || code.image().path().equals(choice))
                    .toList();
            for (CountedCode code : file == null ? List.<CountedCode>of() : found) {
                requireSame(code.image(), choice, id);
            }
        }
        refuseIf(
                found.isEmpty(),
                "the profile would be empty: nothing was recorded in " + choice + ". Choose among " + names(all));
        refuseIf(
                found.size() > 1,
                "--dso " + choice + " names " + found.size()
                        + " different binaries; give the file or the build id of one: "
                        + found.stream()
                                .map(code -> code.image().path() + " ("
                                        + Objects.toString(code.image().buildId(), "no build id") + ")")
                                .collect(Collectors.joining(", ")));
        return found.getFirst();
    }

    private static boolean hasId(CountedCode code, BuildId id) {
        BuildId recorded = code.image().buildId();
        return recorded != null && recorded.matches(id);
    }

    /** Without a recorded build id, the search for the binary has judged the file. */
    private static void requireSame(Image image, String file, @Nullable BuildId id) {
        Binary used = image.buildId() == null ? image.names().code() : null;
        BuildId recorded = used != null ? used.elf().buildId() : image.buildId();
        if (recorded != null && (id == null || !recorded.matches(id))) {
            throw new PugmarkException(file + " is not the binary that was recorded: it has "
                    + (id == null ? "no build id" : "the build id " + id) + ", and the recorded one " + recorded
                    + ". Give that build, or --dso " + image.shortName() + " to look for a copy that was kept");
        }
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

    private static String names(List<CountedCode> all) {
        return all.stream()
                        .limit(NAMES_SHOWN)
                        .map(code -> code.image().shortName())
                        .collect(Collectors.joining(", "))
                + (all.size() > NAMES_SHOWN ? " and " + (all.size() - NAMES_SHOWN) + " more" : "");
    }
}
