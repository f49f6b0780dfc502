package dev.pugmark.export.text.report;

import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.waits.TimeSpent;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.Verdict;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.Printable;
import java.util.List;
import java.util.stream.Collectors;

/** All that {@code profile} prints: where the time went, and whether to trust that. */
public final class Answer {
    private static final int FEWEST_FUNCTIONS = 3;
    private static final int MOST_FUNCTIONS = 20;
    private static final int MOST_FINDINGS = 2;

    private Answer() {}

    /**
     * The larger part comes first.
     *
     * @param user the kernel's own sum, in nanoseconds, and {@code system} likewise
     * @param rows how many functions and waits to list; 0 for as many as fit a screen
     */
    public static String of(Profile profile, TimeSpent time, long user, long system, int rows, boolean isVerbose) {
        boolean mostlyWaits = 2 * time.noneRunning() > time.elapsed();
        String heading = TimeText.heading(time, user, system);
        String waits = TimeText.waits(time, rows != 0 ? rows : mostlyWaits ? 9 : 3);
        String verdict = verdict(profile.summary().findings(), isVerbose);
        int taken = (int) (heading + waits + verdict).lines().count();
        String hottest = Hottest.of(
                profile,
                time.running(),
                time.unsampled(),
                others ->
                        rows != 0 ? rows : Math.clamp(Screen.LINES - taken - others, FEWEST_FUNCTIONS, MOST_FUNCTIONS));
        return heading
                + (mostlyWaits || waits.isEmpty() ? waits + hottest : hottest + "\n" + waits.stripTrailing() + "\n")
                + verdict;
    }

    private static String verdict(List<Finding> findings, boolean isVerbose) {
        Verdict verdict = Verdict.of(findings);
        List<String> shown = isVerbose
                ? Finding.lines(findings)
                : verdict.weighty().stream()
                        .limit(MOST_FINDINGS)
                        .map(Finding::brief)
                        .toList();
        int hidden = findings.size() - shown.size();
        String sentence = verdict.sentence();
        return Character.toUpperCase(sentence.charAt(0))
                + sentence.substring(1)
                + (hidden == 0 ? "" : " (report -v has " + Numbers.count(hidden, "smaller remark") + ")")
                + (shown.isEmpty() ? ".\n" : ":\n")
                + shown.stream()
                        .map(line -> Screen.wrapped("- " + Printable.of(line)))
                        .collect(Collectors.joining());
    }
}
