package dev.pugmark.cli;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Verdict;
import dev.pugmark.base.text.Numbers;
import java.util.List;
import java.util.stream.Collectors;
import picocli.CommandLine.Option;

/** Chooses how much is said of what a profile lacks. */
final class VerboseFlag {
    @Option(
            names = {"-v", "--verbose"},
            description = "Print the small remarks too, and where files were looked for.")
    boolean isGiven;

    /** With a verdict before them, if they need one. */
    void report(List<Finding> findings, Console console) {
        Verdict verdict = Verdict.of(findings);
        long hidden =
                verdict.small().stream().filter(finding -> !isOverall(finding)).count();
        if (!isGiven && (!verdict.small().isEmpty() || verdict.weighty().size() > 1)) {
            console.remark(verdict.sentence()
                    + verdict.small().stream()
                            .filter(VerboseFlag::isOverall)
                            .map(finding -> ": " + finding.fact())
                            .collect(Collectors.joining())
                    + (hidden == 0 ? "" : "; -v shows " + Numbers.count(hidden, "smaller remark")));
        }
        lines(findings).forEach(console::remark);
    }

    /** For a result whose worth hangs on more than these findings. */
    void reportWithoutVerdict(List<Finding> findings, Console console) {
        List<String> shown = lines(findings);
        shown.forEach(console::remark);
        if (shown.size() < findings.size()) {
            console.remark("-v shows " + Numbers.count(findings.size() - shown.size(), "smaller remark"));
        }
    }

    List<String> lines(List<Finding> findings) {
        return isGiven
                ? Finding.lines(findings)
                : Verdict.of(findings).weighty().stream().map(Finding::brief).toList();
    }

    /** A figure for the whole profile, such as the share of complete stacks. */
    private static boolean isOverall(Finding finding) {
        return finding.kind() == FindingKind.INFORMATION;
    }
}
