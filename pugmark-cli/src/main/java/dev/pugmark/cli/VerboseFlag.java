package dev.pugmark.cli;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.Verdict;
import dev.pugmark.base.text.Numbers;
import java.util.List;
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
        if (!isGiven && (!verdict.small().isEmpty() || verdict.weighty().size() > 1)) {
            console.remark(verdict.sentence() + whereTheRestAre(verdict.small().size()));
        }
        lines(findings).forEach(console::remark);
    }

    List<String> lines(List<Finding> findings) {
        return isGiven
                ? Finding.lines(findings)
                : Verdict.of(findings).weighty().stream().map(Finding::brief).toList();
    }

    static String whereTheRestAre(int hidden) {
        return hidden == 0 ? "" : " (-v shows " + Numbers.count(hidden, "smaller remark") + ")";
    }
}
