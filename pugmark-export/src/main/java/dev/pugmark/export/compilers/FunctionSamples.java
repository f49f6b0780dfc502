package dev.pugmark.export.compilers;

import dev.pugmark.base.text.TextBuffer;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** One function of an LLVM sample profile, or one copy that was inlined into it. */
final class FunctionSamples {
    /** What is counted for a line and a discriminator. */
    static final class Line {
        long count;
        final Map<String, Long> targets = new TreeMap<>();
    }

    final String name;
    long total;
    long entries;
    private final SortedMap<Long, Line> lines = new TreeMap<>();
    private final SortedMap<Long, SortedMap<String, FunctionSamples>> inlined = new TreeMap<>();

    FunctionSamples(String name) {
        this.name = name;
    }

    /** Lines count from the function's first, in 16 bits. */
    static long place(int line, int firstLine, int discriminator) {
        return (long) ((line - firstLine) & 0xffff) << 32 | Integer.toUnsignedLong(discriminator);
    }

    Line lineAt(long place) {
        return lines.computeIfAbsent(place, _ -> new Line());
    }

    FunctionSamples inlinedAt(long place, String callee) {
        return inlined.computeIfAbsent(place, _ -> new TreeMap<>()).computeIfAbsent(callee, FunctionSamples::new);
    }

    void write(TextBuffer out) {
        out.name(name).put(':').decimal(total, 0).put(':').decimal(entries, 0).put('\n');
        writeBody(out, 1);
    }

    private void writeBody(TextBuffer out, int depth) {
        lines.forEach((place, line) -> {
            long calls =
                    line.targets.values().stream().mapToLong(Long::longValue).sum();
            // A stack's oldest branch has no range, so a call can be seen more often than its line.
            start(out, depth, place).decimal(Math.max(line.count, calls), 0);
            line.targets.entrySet().stream()
                    .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                    .forEach(target ->
                            out.put(' ').name(target.getKey()).put(':').decimal(target.getValue(), 0));
            out.put('\n');
        });
        inlined.forEach((place, callees) -> callees.values().forEach(callee -> {
            start(out, depth, place)
                    .name(callee.name)
                    .put(':')
                    .decimal(callee.total, 0)
                    .put('\n');
            callee.writeBody(out, depth + 1);
        }));
    }

    private static TextBuffer start(TextBuffer out, int depth, long place) {
        out.repeat(' ', depth).decimal(place >>> 32, 0);
        return ((int) place == 0 ? out : out.put('.').decimal(place & 0xffff_ffffL, 0)).put(": ");
    }
}
