package dev.pugmark.analysis.report;

import dev.pugmark.analysis.profile.NamedProfile;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Groups stacks by the frame that lies some way further on. */
public final class Splitter {
    private final NamedProfile<FrameKey> profile;
    private final int[][] paths;
    /** For each place that has been met, a number above 0 that is equal where the label is. Most are never met. */
    private final int[] labels;

    private final Map<List<String>, Integer> labelNumbers = new HashMap<>();

    private final @Nullable Branch[] byLabel;

    /** {@code paths} has the frames of each entry that is asked about, outermost first. */
    public Splitter(NamedProfile<FrameKey> profile, int[][] paths) {
        this.profile = profile;
        this.paths = paths;
        labels = new int[profile.names().size()];
        byLabel = new Branch[labels.length + 1];
    }

    private int labelOf(int place) {
        if (labels[place] == 0) {
            FrameKey named = profile.names().get(place);
            labels[place] =
                    labelNumbers.computeIfAbsent(List.of(named.label(), named.image()), _ -> labelNumbers.size() + 1);
        }
        return labels[place];
    }

    /** -1 past the end of the stack. */
    public int placeAt(long item, int distance) {
        int[] path = paths[Branch.entry(item)];
        int position = Branch.position(item) + distance;
        return position >= 0 && position < path.length ? path[position] : -1;
    }

    public boolean haveSameLabel(int place, int other) {
        return place == other || labelOf(place) == labelOf(other);
    }

    /** The largest group first. */
    public List<Branch> split(LongArrayList items, int distance) {
        List<Branch> branches = new ArrayList<>();
        for (int i = 0; i < items.size(); i++) {
            long item = items.getLong(i);
            int place = placeAt(item, distance);
            if (place >= 0) {
                Branch branch = byLabel[labelOf(place)];
                if (branch == null) {
                    branch = new Branch(profile.names().get(place).label());
                    byLabel[labels[place]] = branch;
                    branches.add(branch);
                }
                int entry = Branch.entry(item);
                branch.items.add(Branch.item(entry, Branch.position(item) + distance));
                branch.samples += profile.counts().samples(entry);
                branch.period += profile.counts().period(entry);
            }
        }
        for (Branch branch : branches) {
            byLabel[labels[placeAt(branch.items.getLong(0), 0)]] = null;
        }
        branches.sort((first, second) -> first.period != second.period
                ? Long.compare(second.period, first.period)
                : first.label.compareTo(second.label));
        return branches;
    }
}
