package dev.pugmark.bench;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** A profile in folded form, reduced to what Pugmark and async-profiler both say: threads and Java methods. */
record FoldedStacks(List<Stack> stacks) {
    /** {@code methods} run from the outermost. */
    record Stack(String thread, List<String> methods, boolean isCut, long count) {}

    private static final Pattern OUR_METHOD = Pattern.compile("[\\w$./]+\\.[\\w$<>]+\\(.*\\)");
    private static final Pattern THEIR_METHOD = Pattern.compile(".*_\\[[01ji]]");
    private static final Pattern HIDDEN_CLASS = Pattern.compile("(?<=\\$\\$Lambda)\\$\\d+|[./+]0x\\p{XDigit}+");

    static FoldedStacks ofPugmark(String text) {
        return read(text, OUR_METHOD);
    }

    /** Written with the options {@code threads}, {@code dot} and {@code ann}. */
    static FoldedStacks ofAsyncProfiler(String text) {
        return read(text, THEIR_METHOD);
    }

    private static FoldedStacks read(String text, Pattern method) {
        List<Stack> stacks = new ArrayList<>();
        for (String line : text.lines().toList()) {
            int space = line.lastIndexOf(' ');
            List<String> frames = List.of(line.substring(0, space).split(";", -1));
            List<String> methods = frames.stream()
                    .filter(frame -> method.matcher(frame).matches())
                    .map(frame -> HIDDEN_CLASS.matcher(frame).replaceAll("").replaceFirst("\\(.*|_\\[.]$", ""))
                    .toList();
            boolean isCut = frames.stream().anyMatch(frame -> frame.matches("\\[incomplete.*|\\[?(break_|unknown_).*"));
            stacks.add(new Stack(
                    frames.getFirst().replaceAll("^\\[| tid=.*", ""),
                    methods,
                    isCut,
                    Long.parseLong(line.substring(space + 1))));
        }
        return new FoldedStacks(stacks);
    }

    FoldedStacks only(Predicate<Stack> test) {
        return new FoldedStacks(stacks.stream().filter(test).toList());
    }

    long samples() {
        return stacks.stream().mapToLong(Stack::count).sum();
    }

    double percent(Predicate<Stack> test) {
        return 100.0 * only(test).samples() / samples();
    }

    /** For each method, the samples in which it is the innermost one, or with {@code total} anywhere. */
    Map<String, Long> counts(boolean total) {
        Map<String, Long> counts = new HashMap<>();
        for (Stack stack : stacks) {
            int first = total ? 0 : Math.max(0, stack.methods.size() - 1);
            for (String method : new HashSet<>(stack.methods.subList(first, stack.methods.size()))) {
                counts.merge(method, stack.count, Long::sum);
            }
        }
        return counts;
    }
}
