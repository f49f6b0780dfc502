package dev.pugmark.export.page;

import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Json;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.Printable;
import dev.pugmark.export.stacks.Numbering;
import dev.pugmark.export.stacks.Threads;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.Task;
import dev.pugmark.trace.calls.Call;
import dev.pugmark.trace.calls.FinishedCalls;
import dev.pugmark.trace.flow.Gap;
import dev.pugmark.trace.samples.Parts;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntArrays;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.objects.Object2IntOpenHashMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The calls of a trace, for the page's call timeline. Of too many, it keeps those that ran the most instructions. */
final class Calls implements FinishedCalls.Sink {
    private static final int MAX_CALLS = 400_000;
    private static final int MAX_GAPS = 2000;

    /** The parts may add about this many rows to the page. */
    private static final long ROWS_FOR_PARTS = 1_500_000;

    /** A part has a row for each instruction of each stack in it. That is guessed from the functions that it calls. */
    private static final long ROWS_OF_A_FUNCTION = 60;

    // A call's numbers, side by side in one list.
    private static final int LANE = 0;
    private static final int DEPTH = 1;
    private static final int FUNCTION = 2;
    private static final int NOTE = 3;
    private static final int START = 4;
    private static final int DURATION = 5;
    private static final int POSITION = 6;
    private static final int INSTRUCTIONS = 7;
    private static final int WIDTH = 8;

    private record Marker(int lane, long time, long position, String text) {}

    private final Stacks stacks;
    private final Threads threads;
    private final boolean hasTimes;
    private final LongArrayList calls = new LongArrayList();
    private final Int2IntOpenHashMap lanes = new Int2IntOpenHashMap();
    private final IntArrayList threadOfLane = new IntArrayList();
    private final Object2IntOpenHashMap<Location> functions = new Object2IntOpenHashMap<>();
    private final Numbering<String> notes = new Numbering<>();
    private final List<Marker> gaps = new ArrayList<>();
    private long fewestInstructions;
    private final IntArrayList keyOfLane = new IntArrayList();
    private Parts parts = Parts.NONE;
    /** A call with this many instructions is made of whole parts, so that it can be selected exactly. */
    private long fewestToSelect = Long.MAX_VALUE;

    private long callCount;
    private long gapCount;
    private long first = Long.MAX_VALUE;
    private long last;

    Calls(Stacks stacks, Threads threads, boolean hasTimes) {

        this.stacks = stacks;
        this.threads = threads;
        this.hasTimes = hasTimes;
    }

    @Override
    public void finished(Call call) {
        callCount++;
        noteTime(call.start);
        noteTime(call.end);
        if (call.instructions < fewestInstructions) {
            return;
        }
        if (!functions.containsKey(call.function)) {
            functions.put(call.function, stacks.numberOf(FunctionLabel.of(call.function)));
        }
        calls.add(laneOf(call.task, call.thread));
        calls.add(call.depth);
        calls.add(functions.getInt(call.function));
        calls.add(notes.of(call.note()));
        calls.add(call.start);
        calls.add(call.end - call.start);
        calls.add(call.position);
        calls.add(call.instructions);
        while (size() > MAX_CALLS) {
            dropShortest();
        }
    }

    @Override
    public void gap(Task task, int thread, int cpu, long time, long position, Gap gap) {
        noteTime(time);
        if (gapCount++ < MAX_GAPS) {
            gaps.add(
                    new Marker(laneOf(task, thread), time, position, gap.cause().label() + ": " + gap.detail()));
        }
    }

    /** Cuts the trace where its calls begin and end: all of them, or as many of the longest as the page has room for. */
    Parts cutIntoParts() {
        long[] lengths = new long[size()];
        Arrays.setAll(lengths, call -> get(call, INSTRUCTIONS));
        Arrays.sort(lengths);
        for (int count = 64; size() > 0 && fewestToSelect > Math.max(1, lengths[0]); count *= 2) {
            long fewest = count >= size() ? 1 : lengths[size() - count] + 1;
            Map<Integer, long[]> cuts = cutsOfCallsWith(fewest);
            if (count > 64 && rowsOf(cuts) > ROWS_FOR_PARTS) {
                break;
            }
            fewestToSelect = fewest;
            parts = new Parts(cuts);
        }
        return parts;
    }

    private Map<Integer, long[]> cutsOfCallsWith(long instructions) {
        Map<Integer, LongOpenHashSet> edges = new TreeMap<>();
        for (int call = 0; call < size(); call++) {
            if (get(call, INSTRUCTIONS) >= instructions) {
                LongOpenHashSet own = edges.computeIfAbsent(keyOf(call), _ -> new LongOpenHashSet());
                own.add(get(call, POSITION));
                own.add(get(call, POSITION) + get(call, INSTRUCTIONS));
            }
        }
        Map<Integer, long[]> cuts = new TreeMap<>();
        edges.forEach((thread, own) -> cuts.put(thread, own.toLongArray()));
        cuts.values().forEach(Arrays::sort);
        return cuts;
    }

    private long rowsOf(Map<Integer, long[]> cuts) {
        Parts tried = new Parts(cuts);
        LongOpenHashSet called = new LongOpenHashSet();
        Int2IntOpenHashMap functionsOfPart = new Int2IntOpenHashMap();
        for (int call = 0; call < size(); call++) {
            int part = tried.at(keyOf(call), get(call, POSITION));
            if (called.add((long) part << 32 | get(call, FUNCTION))) {
                functionsOfPart.addTo(part, 1);
            }
        }
        long rows = 0;
        for (Map.Entry<Integer, long[]> thread : cuts.entrySet()) {
            long[] edges = thread.getValue();
            for (int i = 1; i < edges.length; i++) {
                int functionCount = 1 + functionsOfPart.get(tried.at(thread.getKey(), edges[i - 1]));
                rows += Math.min(ROWS_OF_A_FUNCTION * functionCount, edges[i] - edges[i - 1]);
            }
        }
        return rows;
    }

    /** The part at some instructions into a call; 0 if the call cannot be selected. */
    private int partOf(int call, long offset) {
        return get(call, INSTRUCTIONS) < fewestToSelect ? 0 : parts.at(keyOf(call), get(call, POSITION) + offset);
    }

    private int keyOf(int call) {
        return keyOfLane.getInt((int) get(call, LANE));
    }

    /** Whether most calls lie between two of the trace's time stamps, and so have no width along time. */
    private boolean areMostInstant() {
        int instant = 0;
        for (int call = 0; call < size(); call++) {
            instant += get(call, DURATION) == 0 ? 1 : 0;
        }
        return !hasTimes || instant * 2 > size();
    }

    /** 0 if there are no times. */
    long firstTime() {
        return Math.min(first, last);
    }

    long lastTime() {
        return last;
    }

    long gapCount() {
        return gapCount;
    }

    List<Finding> findings() {
        List<Finding> lines = new ArrayList<>();
        if (size() < callCount) {
            lines.add(FindingKind.LEFT_OUT
                    .about(
                            "calls",
                            "the call timeline has " + size() + " of " + callCount + " calls: those of at least "
                                    + Numbers.count(fewestInstructions, "instruction"))
                    .remedy(". Choose a part with --time or --tid, or use export --format perfetto, to see all")
                    .times(callCount - size()));
        }
        if (gapCount > MAX_GAPS) {
            lines.add(FindingKind.LEFT_OUT
                    .about("gaps", "the call timeline marks the first " + MAX_GAPS + " of " + gapCount + " gaps")
                    .times(gapCount - MAX_GAPS));
        }
        return lines;
    }

    /** Calls are sorted by lane, depth and time, so that the page can search a row of the timeline. */
    Object toData(long origin) {
        int[] order = new int[size()];
        Arrays.setAll(order, index -> index);
        IntArrays.mergeSort(order, (one, other) -> Long.compare(rowOf(one), rowOf(other)));
        PackedNumbers columns = stacks.columns;
        int count = order.length;
        return Json.object(
                "hasTimes", hasTimes,
                "axis", areMostInstant() ? "instructions" : "time",
                "fewestToSelect", parts.isEmpty() ? 0 : fewestToSelect,
                "firstPart", columns.addSteps(count, index -> partOf(order[index], 0)),
                "parts",
                        columns.add(
                                count,
                                index -> partOf(order[index], get(order[index], INSTRUCTIONS))
                                        - partOf(order[index], 0)),
                "lanes", threadOfLane,
                "notes", notes.values(),
                "gaps",
                        Json.array(gaps.size(), index -> {
                            Marker gap = gaps.get(index);
                            return Json.object(
                                    "lane",
                                    gap.lane,
                                    "time",
                                    since(origin, gap.time),
                                    "position",
                                    gap.position,
                                    "text",
                                    Printable.of(gap.text));
                        }),
                "lane", columns.addSteps(count, index -> get(order[index], LANE)),
                "depth", columns.addSteps(count, index -> get(order[index], DEPTH)),
                "function", columns.add(count, index -> get(order[index], FUNCTION)),
                "note", columns.add(count, index -> get(order[index], NOTE)),
                "start", columns.addSteps(count, index -> since(origin, get(order[index], START))),
                "duration",
                        columns.add(count, index -> {
                            long start = get(order[index], START);
                            return since(origin, start + get(order[index], DURATION)) - since(origin, start);
                        }),
                "position", columns.addSteps(count, index -> get(order[index], POSITION)),
                "instructions", columns.add(count, index -> get(order[index], INSTRUCTIONS)));
    }

    int size() {
        return calls.size() / WIDTH;
    }

    private long since(long origin, long time) {
        return hasTimes ? Math.max(0, time - origin) : 0;
    }

    private long rowOf(int call) {
        return get(call, LANE) << 32 | get(call, DEPTH);
    }

    private long get(int call, int field) {
        return calls.getLong(call * WIDTH + field);
    }

    private void noteTime(long time) {
        if (hasTimes && time > 0) {
            first = Math.min(first, time);
            last = Math.max(last, time);
        }
    }

    private int laneOf(Task task, int thread) {
        if (!lanes.containsKey(thread)) {
            lanes.put(thread, threadOfLane.size());
            threadOfLane.add(threads.of(task));
            keyOfLane.add(thread);
        }
        return lanes.get(thread);
    }

    /** A caller has at least the instructions of its callee, so what is left still nests. */
    private void dropShortest() {
        fewestInstructions += fewestInstructions / 4 + 1;
        int kept = 0;
        for (int call = 0; call < size(); call++) {
            if (get(call, INSTRUCTIONS) >= fewestInstructions) {
                System.arraycopy(calls.elements(), call * WIDTH, calls.elements(), kept++ * WIDTH, WIDTH);
            }
        }
        calls.size(kept * WIDTH);
    }
}
