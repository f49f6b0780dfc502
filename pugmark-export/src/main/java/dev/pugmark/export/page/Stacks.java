package dev.pugmark.export.page;

import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.base.text.Execution;
import dev.pugmark.base.text.Json;
import dev.pugmark.base.text.Printable;
import dev.pugmark.base.text.ShortName;
import dev.pugmark.export.stacks.Numbering;
import dev.pugmark.export.stacks.StackTree;
import dev.pugmark.pass.Timing;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.stack.frame.Frame;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The functions, the tree of stacks and the samples of a page. A node of the tree is at a site: one place in one
 * function. The page merges the nodes of a function as it draws, so the trees of two profiles can stand side by side.
 */
final class Stacks {
    final PackedNumbers columns = new PackedNumbers();
    private final Numbering<FunctionLabel> functions = new Numbering<>();
    private final IntArrayList functionOfSite = new IntArrayList();
    /** 0, or for a runtime's method one more than the code of its {@link Execution}. */
    private final IntArrayList executionOfSite = new IntArrayList();

    private final PackedNumbers.Growing depthOfNode = new PackedNumbers.Growing(true);
    private final PackedNumbers.Growing siteOfNode = new PackedNumbers.Growing(false);
    private final List<Object> series = new ArrayList<>();
    private final IntArrayList nodeOfRow = new IntArrayList();
    private final LongArrayList samplesOfRow = new LongArrayList();
    private final LongArrayList periodOfRow = new LongArrayList();

    int numberOf(FunctionLabel function) {
        return functions.of(function);
    }

    /** Adds a site for each of the tree's names, in their order. Returns the page's node for each of the tree's. */
    <N> int[] addTree(StackTree<N> tree, Function<N, FunctionLabel> functionOf) {
        int firstSite = functionOfSite.size();
        for (N name : tree.names()) {
            functionOfSite.add(numberOf(functionOf.apply(name)));
            Execution execution =
                    name instanceof Frame.Code code ? code.location().execution() : null;
            executionOfSite.add(execution == null ? 0 : execution.code() + 1);
        }
        int[] nodes = new int[tree.size()];
        tree.walk(null, (depth, name, node) -> {
            nodes[node] = siteOfNode.size();
            depthOfNode.add(depth);
            siteOfNode.add(firstSite + name);
        });
        return nodes;
    }

    /** Adds the selection's stacks with one row for each, as the page's event of that number. */
    void addSums(Selection selection, NamedProfile<FunctionLabel> named, boolean underThreads, int event) {
        IntPredicate wanted = entry -> named.contextOf(entry).event() == selection.event();
        StackTree<FunctionLabel> tree = new StackTree<>(named, underThreads ? FunctionLabel::ofThread : null, wanted);
        int[] nodes = addTree(tree, routine -> routine);
        int first = nodeOfRow.size();
        for (int entry = 0; entry < named.counts().size(); entry++) {
            if (wanted.test(entry)) {
                nodeOfRow.add(nodes[tree.nodeOf(entry)]);
                samplesOfRow.add(named.counts().samples(entry));
                periodOfRow.add(named.counts().period(entry));
            }
        }
        addSeries(event, -1, "", first, nodeOfRow.size());
    }

    /** Says that some rows are of one event and thread, and touch one data object. */
    void addSeries(int event, int thread, String object, int from, int to) {
        series.add(Json.object("event", event, "thread", thread, "object", object, "from", from, "to", to));
    }

    /** Says that some rows are of one thread's waiting or wall time; if they last, each for as long as its period. */
    void addDurations(int event, int thread, boolean lasts, int from, int to) {
        series.add(Json.object("event", event, "thread", thread, "object", "", "from", from, "to", to, "lasts", lasts));
    }

    /** The number that the next tree's first site gets. */
    int siteCount() {
        return functionOfSite.size();
    }

    /** The rows that {@link #addSums} added. */
    Object sums() {
        return Json.object(
                "node", columns.add(nodeOfRow),
                "samples", columns.add(samplesOfRow.size(), samplesOfRow::getLong),
                "period", columns.add(periodOfRow.size(), periodOfRow::getLong));
    }

    /** Call it last, as the other parts of a page add functions. */
    void addTo(Map<String, @Nullable Object> data) {
        data.put("functions", Json.array(functions.size(), index -> {
            FunctionLabel function = functions.values().get(index);
            return List.of(function.name(), function.binary(), function.kind().label(), shorterNames(function.name()));
        }));
        data.put("siteFunction", columns.add(functionOfSite));
        data.put("siteExecution", columns.add(executionOfSite));
        data.put("nodeDepth", columns.add(depthOfNode));
        data.put("nodeSite", columns.add(siteOfNode));
        data.put("series", series);
    }

    /** Ever shorter forms of a name, of which the page shows the first that fits. */
    private static List<String> shorterNames(String name) {
        List<String> forms = new ArrayList<>();
        String bare = ShortName.bare(name);
        for (String form = name; form.length() > bare.length(); forms.add(form)) {
            form = form.length() == bare.length() + 1 ? bare : ShortName.of(form, form.length() - 1);
        }
        return forms;
    }

    static Object describeDurations(String name, long resolution) {
        return Json.object(
                "name", name, "isTime", true, "isExact", false, "isDuration", true, "resolution", resolution);
    }

    static Object describe(Profile profile, Event event) {
        if (Timing.isMade(event)) {
            return describeDurations(event.name(), 0);
        }
        return Json.object(
                "name", Printable.of(event.name()),
                "isTime", event.unit() == Event.Unit.NANOSECONDS,
                "isExact", profile.isExact(event));
    }
}
