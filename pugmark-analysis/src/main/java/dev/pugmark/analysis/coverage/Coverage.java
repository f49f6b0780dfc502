package dev.pugmark.analysis.coverage;

import static dev.pugmark.base.bytes.Failures.refuseIf;

import dev.pugmark.analysis.annotate.SourceFiles;
import dev.pugmark.analysis.branches.BranchProfile;
import dev.pugmark.analysis.branches.CountedCode;
import dev.pugmark.base.bytes.DamagedInputException;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Findings;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.binary.dwarf.DebugInfo;
import dev.pugmark.machine.image.Binary;
import dev.pugmark.machine.image.Image;
import dev.pugmark.pass.OpenRecording;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The coverage of the programs and libraries in any number of traces, by source file. */
public final class Coverage {
    private static final int NAMES_SHOWN = 3;

    private final BranchProfile profile = new BranchProfile();
    private final List<Findings> ofRecordings = new ArrayList<>();
    private final Findings own = new Findings();
    private final SortedMap<String, FileCoverage> files = new TreeMap<>();
    private boolean hasGaps;

    /** Fails if the recording has no trace. */
    public void add(OpenRecording recording) {
        ofRecordings.add(recording.findings());
        refuseIf(
                !recording.hasTrace(),
                recording.input().name()
                        + " has no hardware trace, and samples cannot show that code never ran. Record with -e intel_pt//u or -e cs_etm//u");
        profile.add(
                BranchProfile.ofTrace(recording, recording.options().filter().anywhere(), gap -> {
                    hasGaps = true;
                    own.add(gap);
                }));
        hasGaps |= recording.findings().has(FindingKind.TRACE_SKIPPED)
                || recording.findings().has(FindingKind.INPUT_CUT);
    }

    /**
     * Reads the line tables, once all recordings are added. {@code chosen} are names or paths of binaries; if there are
     * none, all count, but only with the source files that are here.
     */
    public void resolve(Set<String> chosen, SourceFiles sources) {
        List<CountedCode> binaries = new ArrayList<>(profile.binaries());
        refuseIf(binaries.isEmpty(), "there is no coverage, as no instruction was decoded. pugmark flow says why");
        for (String name : chosen) {
            refuseIf(
                    binaries.stream().noneMatch(code -> isNamed(code.image(), name)),
                    "nothing ran in " + name + "; code ran in "
                            + some(binaries.stream()
                                    .map(code -> code.image().shortName())
                                    .toList()));
        }
        binaries.removeIf(code -> !chosen.isEmpty() && chosen.stream().noneMatch(name -> isNamed(code.image(), name)));
        SortedMap<String, FileCoverage> elsewhere = new TreeMap<>();
        Map<String, List<String>> leftOut = new TreeMap<>();
        for (CountedCode code : binaries) {
            String whyNot = add(code, sources, elsewhere);
            if (whyNot != null) {
                leftOut.computeIfAbsent(whyNot, _ -> new ArrayList<>())
                        .add(code.image().shortName());
            }
        }
        List<String> reasons = new ArrayList<>();
        leftOut.forEach((why, names) -> reasons.add(some(names) + ": " + why));
        refuseIf(
                files.isEmpty() && elsewhere.isEmpty(), "there is no coverage of " + String.join("; nor of ", reasons));
        reasons.forEach(reason -> own.add(FindingKind.LEFT_OUT.about(reason, "the coverage leaves out " + reason)));
        placeMissing(elsewhere, !chosen.isEmpty() || files.isEmpty());
        sources.findings().forEach(own::add);
        if (hasGaps) {
            own.add(FindingKind.TRACE_UNSURE
                    .about("the coverage", "the trace is not whole, so the counts are lower bounds")
                    .consequence(": code that is shown as never run may have run"));
        }
    }

    /** By the path at which each is found, or else the one that it was compiled from. */
    public SortedMap<String, FileCoverage> files() {
        return Collections.unmodifiableSortedMap(files);
    }

    /** False if something ran that was not decoded, so that the counts are lower bounds. */
    public boolean isWhole() {
        return !hasGaps;
    }

    /** Ask last, as opening a binary can add to them. */
    public List<Finding> findings() {
        return Stream.concat(ofRecordings.stream().flatMap(some -> some.list().stream()), own.list().stream())
                .distinct()
                .toList();
    }

    /** Returns why the binary gives nothing; null if it does. */
    private @Nullable String add(CountedCode code, SourceFiles sources, Map<String, FileCoverage> elsewhere) {
        Image image = code.image();
        if (image.kind() != Image.Kind.USER) {
            return "only programs and libraries are covered";
        }
        Binary binary = image.names().code();
        DebugInfo info = binary == null ? null : binary.debugInfo().orElse(null);
        Map<String, FileCoverage> found = Map.of();
        if (binary != null && info != null) {
            BinaryCoverage reader = new BinaryCoverage(code, binary, info);
            try {
                found = reader.read();
            } catch (DamagedInputException e) {
                return e.getMessage();
            }
            if (!reader.hasBranches() && !found.isEmpty()) {
                own.add(FindingKind.LEFT_OUT
                        .that(image.shortName(), " has only lines and functions")
                        .consequence(": branches are covered for x86 and arm64"));
            }
        }
        new TreeMap<>(found).forEach((name, counts) -> {
            Path path = sources.locate(image, name);
            (path == null ? elsewhere : files)
                    .computeIfAbsent(path == null ? name : path.toString(), _ -> new FileCoverage())
                    .add(counts);
        });
        return found.isEmpty() ? "no line table. Compile with -g, or install the debug file" : null;
    }

    private void placeMissing(SortedMap<String, FileCoverage> elsewhere, boolean areKept) {
        if (elsewhere.isEmpty()) {
            return;
        } else if (areKept) {
            files.putAll(elsewhere);
        }
        own.add(FindingKind.LEFT_OUT
                .about(
                        "--source-dir",
                        Numbers.count(elsewhere.size(), "source file") + " cannot be found ("
                                + some(List.copyOf(elsewhere.keySet())) + ")")
                .consequence(areKept ? ", and genhtml needs them" : "; they are left out, as genhtml would refuse them")
                .remedy(". Give their folder with --source-dir DIR"
                        + (areKept ? "" : ", or keep them with --dso NAME")));
    }

    private static boolean isNamed(Image image, String name) {
        return image.shortName().equals(name)
                || image.path().equals(name)
                || (name.contains("/") && name.endsWith("/" + image.shortName()) && new File(name).isFile());
    }

    private static String some(List<String> names) {
        return String.join(", ", names.subList(0, Math.min(names.size(), NAMES_SHOWN)))
                + (names.size() > NAMES_SHOWN ? " and " + (names.size() - NAMES_SHOWN) + " more" : "");
    }
}
