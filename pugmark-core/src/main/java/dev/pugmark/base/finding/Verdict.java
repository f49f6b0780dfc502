package dev.pugmark.base.finding;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Whether to trust a result: its findings, parted by whether they could change a conclusion.
 *
 * @param weighty those that could, largest first
 */
public record Verdict(List<Finding> weighty, List<Finding> small) {
    /** A finding that touches less of the samples than this is small. */
    private static final double LEAST_SHARE = 0.01;

    /** From this share on, it touches the picture as a whole. */
    private static final double LARGE_SHARE = 0.2;

    public static Verdict of(List<Finding> findings) {
        Map<Boolean, List<Finding>> parts = findings.stream()
                .sorted(Comparator.comparingDouble(finding -> -sizeOf(finding)))
                .collect(Collectors.partitioningBy(finding -> sizeOf(finding) >= LEAST_SHARE));
        return new Verdict(requireNonNull(parts.get(true)), requireNonNull(parts.get(false)));
    }

    /** Whether something is missing or doubtful that could change a conclusion. A note is neither. */
    public boolean hasDoubts() {
        return weighty.stream().anyMatch(finding -> finding.kind().bearing() != FindingKind.Bearing.NOTE);
    }

    /** It leads to the weighty findings, and has no full stop. */
    public String sentence() {
        return !hasDoubts()
                ? "this profile can be trusted"
                : sizeOf(weighty.getFirst()) >= LARGE_SHARE
                        ? "read this profile with care"
                        : "this profile can be trusted, but for what follows";
    }

    /** What is not counted in samples is never taken for small. */
    private static double sizeOf(Finding finding) {
        if (finding.outOf() == 0) {
            return finding.kind().bearing() == FindingKind.Bearing.NOTE ? LEAST_SHARE : LARGE_SHARE / 4;
        }
        return finding.kind().bearing() == FindingKind.Bearing.NOTE ? 0 : (double) finding.count() / finding.outOf();
    }
}
