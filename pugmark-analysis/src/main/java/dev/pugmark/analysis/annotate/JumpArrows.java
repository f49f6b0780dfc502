package dev.pugmark.analysis.annotate;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Draws a function's jumps in the margin, in ASCII. Jumps to one target share a lane, and the shortest lie innermost. */
public final class JumpArrows {
    private static final int MAX_LANES = 8;

    private record Bundle(int target, List<Integer> sources, int top, int bottom) {}

    private final List<char[]> lanes = new ArrayList<>();
    private final char[] heads;

    /** {@code targets} has the line that each line jumps to, or -1. */
    public JumpArrows(int[] targets) {
        heads = " ".repeat(targets.length).toCharArray();
        Map<Integer, List<Integer>> sources = new TreeMap<>();
        for (int line = 0; line < targets.length; line++) {
            if (targets[line] >= 0) {
                sources.computeIfAbsent(targets[line], _ -> new ArrayList<>()).add(line);
            }
        }
        List<Bundle> bundles = new ArrayList<>();
        sources.forEach((target, from) -> bundles.add(
                new Bundle(target, from, Math.min(target, from.getFirst()), Math.max(target, from.getLast()))));
        bundles.sort(Comparator.comparingInt(bundle -> bundle.bottom() - bundle.top()));
        bundles.forEach(this::draw);
    }

    /** A jump that found no lane is only marked, with ^ or v. */
    public String at(int line) {
        StringBuilder text = new StringBuilder();
        boolean joined = false;
        for (char[] lane : lanes.reversed()) {
            char mark = lane[line];
            text.append(mark == ' ' && joined ? '-' : mark);
            joined |= mark != ' ' && mark != '|';
        }
        return text.append(heads[line] == ' ' && joined ? '-' : heads[line]).toString();
    }

    int width() {
        return lanes.size() + 1;
    }

    private void draw(Bundle bundle) {
        heads[bundle.target()] = '>';
        char[] lane = freeLane(bundle);
        if (lane == null) {
            for (int source : bundle.sources()) {
                heads[source] = heads[source] == '>' ? '>' : source < bundle.target() ? 'v' : '^';
            }
            return;
        }
        Arrays.fill(lane, bundle.top(), bundle.bottom(), '|');
        lane[bundle.target()] = '+';
        bundle.sources().forEach(source -> lane[source] = '+');
        lane[bundle.top()] = ',';
        lane[bundle.bottom()] = '`';
    }

    private char @Nullable [] freeLane(Bundle bundle) {
        for (char[] lane : lanes) {
            if (IntStream.rangeClosed(bundle.top(), bundle.bottom()).allMatch(line -> lane[line] == ' ')) {
                return lane;
            }
        }
        if (lanes.size() == MAX_LANES) {
            return null;
        }
        lanes.add(" ".repeat(heads.length).toCharArray());
        return lanes.getLast();
    }
}
