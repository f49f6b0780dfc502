package dev.pugmark.export.text.report;

import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.waits.TimeSpent;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.finding.Verdict;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.Printable;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.records.AttrField;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** All that {@code profile} prints: where the time went, and whether to trust that. */
public final class Answer {
    private static final int FEWEST_FUNCTIONS = 3;
    private static final int MOST_FUNCTIONS = 20;
    private static final int MOST_FINDINGS = 2;

    /** With fewer, a share can be off by more than ten points. */
    private static final int ENOUGH_SAMPLES = 100;

    /** Time without samples is a reason for care from this part of the time on a CPU on. */
    private static final int MUCH_UNSAMPLED = 5;

    /** Remedies name these flags, which {@code profile} lacks. */
    private static final Pattern FLAG_OF_REPORT = Pattern.compile("--(symfs|kallsyms|vmlinux|kaslr)\\b");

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
        // The samples matter little where the program is mostly blocked.
        String verdict = verdict(
                profile.summary().findings(), time.isMostlyBlocked() ? List.of() : onSamples(profile, time), isVerbose);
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

    /** Whether there are samples enough to speak for the time on a CPU. */
    private static List<Finding> onSamples(Profile profile, TimeSpent time) {
        Event event = Hottest.eventOf(profile);
        long samples = event == null ? 0 : profile.summary().quality().samples(event);
        if (time.unsampled() * MUCH_UNSAMPLED > time.running() && time.unsampled() > Hottest.LEAST_SAMPLED) {
            boolean lacksKernel = !profile.summary().isByTimer()
                    && (event == null || event.attr().is(AttrField.EXCLUDE_KERNEL));
            return List.of(FindingKind.FIELD_ABSENT
                    .about(
                            "the samples",
                            100 * time.unsampled() / time.running() + "% of the time on a CPU has no samples")
                    .consequence(", so no function is charged for it")
                    .remedy(lacksKernel ? ". To sample the kernel too, run it as root, or see pugmark doctor" : "")
                    .inSamples(time.unsampled(), time.running()));
        }
        return samples >= ENOUGH_SAMPLES
                ? List.of()
                : List.of(FindingKind.FIELD_ABSENT
                        .about("the samples", "it has only " + Numbers.count(samples, "sample"))
                        .consequence(", so the shares are rough")
                        .remedy(". Profile a longer run")
                        .inSamples(ENOUGH_SAMPLES - samples, ENOUGH_SAMPLES));
    }

    /** {@code report} repeats the findings {@code ofRecording}, and not the others. */
    private static String verdict(List<Finding> ofRecording, List<Finding> others, boolean isVerbose) {
        List<Finding> findings = Stream.concat(ofRecording.stream(), others.stream())
                .filter(finding -> finding.kind() != FindingKind.RECORDER)
                .toList();
        Verdict verdict = Verdict.of(findings);
        List<Finding> shown = isVerbose
                ? findings
                : verdict.weighty().stream().limit(MOST_FINDINGS).toList();
        long hidden = ofRecording.stream()
                .filter(finding -> findings.contains(finding) && !shown.contains(finding))
                .count();
        String sentence = verdict.sentence();
        return Character.toUpperCase(sentence.charAt(0))
                + sentence.substring(1)
                + (hidden == 0 ? "" : " (report -v has " + Numbers.count(hidden, "smaller remark") + ")")
                + (shown.isEmpty() ? ".\n" : ":\n")
                + shown.stream()
                        .map(isVerbose ? Finding::line : Finding::brief)
                        .map(line -> FLAG_OF_REPORT.matcher(line).replaceFirst("report $0"))
                        .map(line -> Screen.wrapped("- " + Printable.of(line)))
                        .collect(Collectors.joining());
    }
}
