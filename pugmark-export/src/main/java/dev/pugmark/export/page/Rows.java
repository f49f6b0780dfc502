package dev.pugmark.export.page;

import dev.pugmark.analysis.profile.Context;
import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.profile.SampleLog;
import dev.pugmark.base.text.Json;
import dev.pugmark.base.text.Printable;
import dev.pugmark.export.stacks.Numbering;
import dev.pugmark.export.stacks.Request;
import dev.pugmark.export.stacks.RowGroups;
import dev.pugmark.export.stacks.StackTree;
import dev.pugmark.export.stacks.Threads;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.stack.frame.Frame;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

/** The viewer's samples in time. The rows of each context follow one another, so thread and event need no columns. */
final class Rows {
    private static final PackedNumbers.Values NONE = _ -> 0;

    /** The columns of some rows. */
    private record Block(
            int size,
            PackedNumbers.Values node,
            PackedNumbers.Values time,
            PackedNumbers.Values samples,
            PackedNumbers.Values period,
            PackedNumbers.Values virtual,
            PackedNumbers.Values physical,
            PackedNumbers.Values part) {}

    private final Stacks stacks;
    private final Threads threads;
    private Block recorded = new Block(0, NONE, NONE, NONE, NONE, NONE, NONE, NONE);
    private Block wall = recorded;

    Rows(Stacks stacks, Threads threads) {
        this.stacks = stacks;
        this.threads = threads;
    }

    /** Call it first. */
    void addSamples(SampleLog log, NamedProfile<Frame> named, Numbering<Event> events) {
        int[] nodeOfEntry = addTree(named);
        int[] contexts = new int[named.contexts().size()];
        Arrays.setAll(contexts, index -> index);
        int[] threadOfContext = threads.of(named.contexts());
        int[][] groups = RowGroups.grouped(log, named, contexts, contexts.length);
        int[] order = new int[log.size()];
        int count = 0;
        for (int index : contexts) {
            Context context = named.contexts().get(index);
            System.arraycopy(groups[index], 0, order, count, groups[index].length);
            String object = context.values().isEmpty()
                    ? ""
                    : Printable.of(context.values().getFirst());
            stacks.addSeries(
                    events.of(context.event()), threadOfContext[index], object, count, count + groups[index].length);
            count += groups[index].length;
        }
        // Made now, so that the tree need not be kept.
        int[] nodes = new int[count];
        Arrays.setAll(nodes, index -> nodeOfEntry[named.entryOf(log, order[index])]);
        recorded = new Block(
                count,
                index -> nodes[index],
                index -> log.time(order[index]),
                index -> log.samples(order[index]),
                index -> log.period(order[index]),
                index -> log.address(order[index]),
                index -> log.physicalAddress(order[index]),
                index -> log.part(order[index]));
    }

    /** {@code waiting} is the number of the event for waiting time, which that for wall time follows. */
    void addWall(WallRows rows, NamedProfile<Frame> named, int waiting) {
        int[] nodeOfEntry = addTree(named);
        for (WallRows.Series series : rows.series) {
            Context context = series.context();
            int thread = threads.of(context.pid(), context.tid(), context.comm());
            for (int event = Request.isWaiting(context) ? waiting : waiting + 1; event <= waiting + 1; event++) {
                stacks.addDurations(
                        event, thread, series.lasts(), recorded.size + series.from(), recorded.size + series.to());
            }
        }
        int[] nodes = new int[rows.entries.size()];
        Arrays.setAll(nodes, index -> nodeOfEntry[rows.entries.getInt(index)]);
        wall = new Block(
                nodes.length,
                index -> nodes[index],
                rows.times::getLong,
                rows.samples::getLong,
                rows.periods::getLong,
                NONE,
                NONE,
                NONE);
    }

    /** Returns the page's node for each entry. */
    private int[] addTree(NamedProfile<Frame> named) {
        NamedProfile<Object> sites = new NamedProfile<>(
                named.tree(), new ArrayList<>(named.names()), named.contexts(), named.counts(), named.merged());
        StackTree<Object> tree = new StackTree<>(sites, FunctionLabel::ofThread, _ -> true);
        int[] nodeOfTree = stacks.addTree(
                tree, site -> site instanceof Frame frame ? FunctionLabel.of(frame) : (FunctionLabel) site);
        int[] nodeOfEntry = new int[named.counts().size()];
        Arrays.setAll(nodeOfEntry, entry -> nodeOfTree[tree.nodeOf(entry)]);
        return nodeOfEntry;
    }

    Object toData(long origin, long timeUnit) {
        PackedNumbers columns = stacks.columns;
        int count = recorded.size + wall.size;
        PackedNumbers.Values times = both(Block::time);
        return Json.object(
                "node", columns.add(count, both(Block::node)),
                "time", columns.addSteps(count, index -> Math.max(0, times.at(index) - origin) / timeUnit),
                "samples", columns.add(count, both(Block::samples)),
                "period", columns.addSteps(count, both(Block::period)),
                "part", columns.addSteps(count, both(Block::part)),
                "virtual", addresses(count, both(Block::virtual)),
                "physical", addresses(count, both(Block::physical)));
    }

    private PackedNumbers.Values both(Function<Block, PackedNumbers.Values> column) {
        PackedNumbers.Values first = column.apply(recorded);
        PackedNumbers.Values second = column.apply(wall);
        return index -> index < recorded.size ? first.at(index) : second.at(index - recorded.size);
    }

    /** In two halves, as the page's numbers have 53 bits. */
    private Object addresses(int count, PackedNumbers.Values values) {
        return List.of(
                stacks.columns.addSteps(count, index -> values.at(index) >> 32),
                stacks.columns.addSteps(count, index -> values.at(index) & 0xffff_ffffL));
    }
}
