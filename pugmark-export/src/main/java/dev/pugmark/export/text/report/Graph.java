package dev.pugmark.export.text.report;

import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.report.Branch;
import dev.pugmark.analysis.report.FrameKey;
import dev.pugmark.analysis.report.GraphOptions;
import dev.pugmark.analysis.report.ReportOptions;
import dev.pugmark.analysis.report.SortKey;
import dev.pugmark.analysis.report.Splitter;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.Printable;
import dev.pugmark.base.text.TextBuffer;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.StringJoiner;

/** Prints the call graph under a row, as perf draws it. */
final class Graph {
    private static final String MARGIN = " ".repeat(12);
    private static final String BAR = "|          ";
    private static final String GAP = " ".repeat(11);

    private final NamedProfile<FrameKey> profile;
    private final GraphOptions options;
    private final Splitter splitter;
    private final int step;
    private final long total;
    private final boolean rowNamesFirstFrame;
    private final TextBuffer out;

    Graph(
            NamedProfile<FrameKey> profile,
            ReportOptions report,
            int[][] paths,
            boolean callerFirst,
            long total,
            TextBuffer out) {
        this.profile = profile;
        this.options = report.graph;
        splitter = new Splitter(profile, paths);
        this.step = callerFirst ? 1 : -1;
        this.total = total;
        this.out = out;
        rowNamesFirstFrame = !callerFirst
                && report.keys.getFirst().name().equals(SortKey.SYMBOL.name())
                && options.label() == GraphOptions.Label.FUNCTION;
    }

    void print(LongArrayList stacks, long rowPeriod) {
        List<Branch> roots = splitter.split(stacks, 0);
        int before = out.length();
        if (options.style() == GraphOptions.Style.FLAT || options.style() == GraphOptions.Style.FOLDED) {
            printChains(roots);
            return;
        }
        if (roots.size() == 1) {
            Branch root = roots.getFirst();
            List<String> chain = new ArrayList<>();
            List<Branch> forks = follow(root, chain);
            List<String> shown = chain.subList(rowNamesFirstFrame ? 1 : 0, chain.size());
            for (int i = 0; i < shown.size(); i++) {
                out.put(i == 0 ? MARGIN + "|\n" + MARGIN + "---" : MARGIN + "   ")
                        .name(shown.get(i))
                        .put('\n');
            }
            printForks(forks, shown.isEmpty() ? MARGIN : MARGIN + "   ", root.period);
        } else {
            printForks(roots, MARGIN, rowPeriod);
        }
        if (out.length() > before) {
            out.put('\n');
        }
    }

    private void printForks(List<Branch> forks, String indent, long parentPeriod) {
        long whole = options.style() == GraphOptions.Style.FRACTAL ? parentPeriod : total;
        int shown = 0;
        while (shown < forks.size()
                && isShown(forks.get(shown).period, whole)
                && (options.limit() == 0 || shown < options.limit())) {
            shown++;
        }
        for (int i = 0; i < shown; i++) {
            Branch fork = forks.get(i);
            boolean last = i == shown - 1;
            String inner = indent + (last ? GAP : BAR);
            List<String> chain = new ArrayList<>();
            List<Branch> next = follow(fork, chain);
            out.put(indent).put(BAR).put('\n');
            out.put(indent)
                    .put(last ? " --" : "|--")
                    .put(value(fork.samples, fork.period, whole))
                    .put("--")
                    .name(chain.getFirst())
                    .put('\n');
            for (String label : chain.subList(1, chain.size())) {
                out.put(inner).name(label).put('\n');
            }
            printForks(next, inner, fork.period);
        }
    }

    private record Chain(List<String> labels, long samples, long period) {}

    private void printChains(List<Branch> roots) {
        List<Chain> chains = new ArrayList<>();
        gatherChains(roots, List.of(), chains);
        chains.sort(Comparator.comparingLong(Chain::period).reversed());
        for (Chain chain :
                options.limit() == 0 ? chains : chains.subList(0, Math.min(options.limit(), chains.size()))) {
            String value = value(chain.samples(), chain.period(), total);
            if (options.style() == GraphOptions.Style.FOLDED) {
                StringJoiner line = new StringJoiner(";");
                chain.labels().forEach(label -> line.add(Printable.folded(label)));
                out.put(value).put(' ').put(line.toString()).put('\n');
            } else {
                out.put(GAP).put(value).put('\n');
                chain.labels().forEach(label -> out.repeat(' ', 16).name(label).put('\n'));
                out.put('\n');
            }
        }
    }

    private void gatherChains(List<Branch> forks, List<String> outer, List<Chain> chains) {
        for (Branch fork : forks) {
            if (isShown(fork.period, total)) {
                List<String> chain = new ArrayList<>(outer);
                List<Branch> next = follow(fork, chain);
                long samples = fork.samples
                        - next.stream().mapToLong(branch -> branch.samples).sum();
                long period = fork.period
                        - next.stream().mapToLong(branch -> branch.period).sum();
                if (samples > 0 && isShown(period, total)) {
                    chains.add(new Chain(chain, samples, period));
                }
                gatherChains(next, chain, chains);
            }
        }
    }

    /** Adds labels to the chain for as long as all the branch's stacks agree, and returns the branches that follow. */
    private List<Branch> follow(Branch start, List<String> chain) {
        chain.add(start.label);
        long[] items = start.items.elements();
        for (int distance = step; ; distance += step) {
            int place = splitter.placeAt(items[0], distance);
            for (int i = 1; i < start.items.size() && place >= 0; i++) {
                int other = splitter.placeAt(items[i], distance);
                place = other >= 0 && splitter.haveSameLabel(place, other) ? place : -1;
            }
            if (place < 0) {
                List<Branch> forks = splitter.split(start.items, distance);
                // Otherwise each level of a deep graph would keep its own copy.
                start.items.clear();
                start.items.trim();
                return forks;
            }
            chain.add(profile.names().get(place).label());
        }
    }

    private boolean isShown(long period, long whole) {
        return period * 100.0 >= options.threshold() * whole;
    }

    private String value(long samples, long period, long whole) {
        return switch (options.value()) {
            case PERCENT -> Numbers.percent(period, whole);
            case PERIOD -> Long.toString(period);
            case COUNT -> Long.toString(samples);
        };
    }
}
