package dev.pugmark.linux.event;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;

/** Matching of event names: globs, and the nearest to a mistyped one. */
public final class Names {
    private static final int MOST_SUGGESTIONS = 3;

    private Names() {}

    public static String globToRegex(String glob) {
        return Pattern.quote(glob).replace("*", "\\E.*\\Q").replace("?", "\\E.\\Q");
    }

    /** "; did you mean a or b?" for the candidates that are close, or "" if none is. */
    static String suggestion(String typed, Collection<String> candidates) {
        String wanted = typed.toLowerCase(Locale.ROOT);
        int most = Math.max(2, wanted.length() / 3);
        Map<Integer, Set<String>> byDistance = new TreeMap<>();
        for (String candidate : candidates) {
            String lower = candidate.toLowerCase(Locale.ROOT);
            int distance = distance(wanted, lower);
            if (distance <= most || (wanted.length() > 3 && lower.contains(wanted))) {
                byDistance.computeIfAbsent(distance, _ -> new TreeSet<>()).add(candidate);
            }
        }
        List<String> nearest = byDistance.values().stream()
                .flatMap(Set::stream)
                .limit(MOST_SUGGESTIONS)
                .toList();
        return nearest.isEmpty() ? "" : " (did you mean " + String.join(" or ", nearest) + "?)";
    }

    /** Levenshtein's. */
    private static int distance(String from, String to) {
        int[] row = new int[to.length() + 1];
        Arrays.setAll(row, j -> j);
        for (int i = 1; i <= from.length(); i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j <= to.length(); j++) {
                int replaced = diagonal + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[to.length()];
    }
}
