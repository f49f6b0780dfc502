package dev.pugmark.cli;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.bytes.TextFiles;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Reads the comma-separated lists of flags. */
final class Lists {
    private static final int LARGEST_RANGE = 1 << 22;
    private static final String FILE = "file://";

    private Lists() {}

    /** As in perf, {@code file://PATH} stands for the lines of a file. */
    static Set<String> names(String list) {
        Set<String> names = new HashSet<>();
        for (String name : list.isEmpty() ? new String[0] : list.split(",", -1)) {
            if (name.startsWith(FILE)) {
                TextFiles.read(Path.of(name.substring(FILE.length())))
                        .lines()
                        .map(String::strip)
                        .forEach(names::add);
            } else {
                names.add(name);
            }
        }
        if (!list.isEmpty()) {
            names.add(list);
            names.addAll(splitOutsideBrackets(list));
        }
        return names;
    }

    /** A C++ name can have commas of its own. */
    private static List<String> splitOutsideBrackets(String list) {
        List<String> names = new ArrayList<>();
        int start = 0;
        int depth = 0;
        for (Matcher token = Pattern.compile("operator(<=>|<<|>>|->|[<>,])|->|[<>(),]")
                        .matcher(list);
                token.find(); ) {
            switch (token.group()) {
                case "<", "(" -> depth++;
                case ">", ")" -> depth = Math.max(0, depth - 1);
                case "," -> {
                    if (depth == 0) {
                        names.add(list.substring(start, token.start()));
                        start = token.end();
                    }
                }
                default -> {}
            }
        }
        names.add(list.substring(start));
        return names;
    }

    /** Numbers and ranges, as in {@code 0,2-3}. */
    static IntSet numbers(String flag, String list) {
        IntSet numbers = new IntOpenHashSet();
        for (String item : list.isEmpty() ? new String[0] : list.split(",", -1)) {
            Matcher range =
                    Pattern.compile("\\s*(-?\\d{1,9})(?:-(\\d{1,9}))?\\s*").matcher(item);
            int first = range.matches() ? Integer.parseInt(range.group(1)) : 0;
            int last = !range.matches() ? -1 : range.group(2) == null ? first : Integer.parseInt(range.group(2));
            Failures.refuseIf(last < first, flag + " takes numbers and ranges, as in 0,2-3; not '" + item + "'");
            if (numbers.size() + (last - first) > LARGEST_RANGE) {
                throw new PugmarkException(flag + " names more than " + LARGEST_RANGE + " numbers, which is the limit");
            }
            IntStream.rangeClosed(first, last).forEach(numbers::add);
        }
        return numbers;
    }
}
