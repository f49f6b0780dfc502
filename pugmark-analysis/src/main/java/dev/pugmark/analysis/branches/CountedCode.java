package dev.pugmark.analysis.branches;

import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Location;
import it.unimi.dsi.fastutil.ints.IntArrays;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * What ran in one binary, over all processes and recordings. Places are offsets as {@link Location} counts them, so
 * {@code image().locate(offset)} names one. Ask only once all has been added. For one thread.
 */
public final class CountedCode {
    /** As an end of a branch: in another binary, or not known. */
    public static final long OUTSIDE = -1;

    /** Where the counts come from. */
    public enum Source {
        /** Exact, for all that was decoded. */
        TRACE,
        BRANCH_STACKS,
        /** Single branches, taken or not, as SPE samples them. */
        SAMPLED_BRANCHES,
        SAMPLES
    }

    /** Why a range cannot have run. */
    public enum Fault {
        OTHER_BINARY("end in another binary"),
        BACKWARDS("end before they begin"),
        TOO_LONG("are longer than 1 MB"),
        CROSSES_BRANCH("run through a branch that is always taken"),
        NO_INSTRUCTION("do not fit the instructions");

        private final String predicate;

        Fault(String predicate) {
            this.predicate = predicate;
        }

        public String predicate() {
            return predicate;
        }
    }

    /** The instructions from {@code first} to the one that starts at {@code last} ran with no branch taken between. */
    public record Range(long first, long last, long count) {}

    /** A range, and the branch that led to it: {@code origin} is {@link #OUTSIDE}, or {@code first} if none is known. */
    public record Arrival(long origin, long first, long last, long count) {}

    /**
     * A branch that was taken.
     *
     * @param judged how many of {@code count} say whether they were predicted
     * @param cycles the sum, over {@code timed} of them, of the cycles since the branch that was taken before
     */
    public record Branch(long from, long to, long count, long judged, long mispredicted, long timed, long cycles) {}

    /** A branch that was not taken, so that the instruction at {@code next} ran. Branch stacks hold none. */
    public record Passed(long from, long next, long count) {}

    /** Samples whose instruction pointer was here. */
    public record Hits(long offset, long count) {}

    /** All that is known of one branching instruction. It was taken {@code taken} times out of {@code seen}. */
    public record Outcomes(long seen, long taken, long judged, long mispredicted, long timed, long cycles) {
        static final Outcomes NONE = new Outcomes(0, 0, 0, 0, 0, 0);

        Outcomes plus(Outcomes other) {
            return new Outcomes(
                    seen + other.seen,
                    taken + other.taken,
                    judged + other.judged,
                    mispredicted + other.mispredicted,
                    timed + other.timed,
                    cycles + other.cycles);
        }
    }

    // The counters of a branch.
    static final int COUNT = 0;
    static final int JUDGED = 1;
    static final int MISPREDICTED = 2;
    static final int TIMED = 3;
    static final int CYCLES = 4;
    static final int COUNTERS = 5;

    private static final long LONGEST_RANGE = 1 << 20;

    private final Image image;
    private final Set<Source> sources = EnumSet.noneOf(Source.class);
    private final CountTable ranges = new CountTable(1);
    /** Those of samples, until they have been held against the code. */
    private final CountTable unchecked = new CountTable(1);

    private final CountTable branches = new CountTable(COUNTERS);
    private final CountTable passed = new CountTable(COUNTERS);
    private final CountTable hits = new CountTable(1);
    private final Map<Fault, Long> dropped = new EnumMap<>(Fault.class);
    private @Nullable Steps executions;
    private @Nullable Long2ObjectOpenHashMap<Outcomes> outcomes;

    CountedCode(Image image) {
        this.image = image;
    }

    /** That of the first recording which has the binary. */
    public Image image() {
        return image;
    }

    public boolean isFrom(Source source) {
        return sources.contains(source);
    }

    /** In order. A trace's are also cut where it was interrupted. */
    public List<Range> ranges() {
        List<Range> all = new ArrayList<>();
        for (Arrival some : arrivals()) {
            boolean isSame = !all.isEmpty() && all.getLast().first == some.first && all.getLast().last == some.last;
            all.add(new Range(some.first, some.last, some.count + (isSame ? all.removeLast().count : 0)));
        }
        return all;
    }

    /** In the order of {@link #ranges}. */
    public List<Arrival> arrivals() {
        check();
        return sorted(
                ranges,
                row -> new Arrival(ranges.key(row, 2), ranges.key(row, 0), ranges.key(row, 1), ranges.get(row, COUNT)));
    }

    /** In order, with {@link #OUTSIDE} last. */
    public List<Branch> branches() {
        return sorted(
                branches,
                row -> new Branch(
                        branches.key(row, 0),
                        branches.key(row, 1),
                        branches.get(row, COUNT),
                        branches.get(row, JUDGED),
                        branches.get(row, MISPREDICTED),
                        branches.get(row, TIMED),
                        branches.get(row, CYCLES)));
    }

    public List<Passed> passed() {
        return sorted(passed, row -> new Passed(passed.key(row, 0), passed.key(row, 1), passed.get(row, COUNT)));
    }

    public List<Hits> hits() {
        return sorted(hits, row -> new Hits(hits.key(row, 0), hits.get(row, COUNT)));
    }

    /** The ranges that were left out, each as often as it was seen. */
    public Map<Fault, Long> dropped() {
        check();
        return Collections.unmodifiableMap(dropped);
    }

    /** The ranges as stretches that do not overlap, in order. Their ends are bytes, and need not start instructions. */
    public List<Range> stretches() {
        return steps().stretches();
    }

    /** How many of the ranges hold the instruction that starts at an offset. */
    public long executions(long offset) {
        return steps().at(offset);
    }

    /** Of the branch that starts at an offset. */
    public Outcomes outcomes(long offset) {
        if (outcomes == null) {
            outcomes = gatherOutcomes();
        }
        Outcomes known = outcomes.getOrDefault(offset, Outcomes.NONE);
        return isFrom(Source.BRANCH_STACKS) ? known.plus(new Outcomes(executions(offset), 0, 0, 0, 0, 0)) : known;
    }

    /** How much was seen of it: its branches, or without any, its samples. */
    public long weight() {
        return branches.size() > 0 ? total(branches) : total(hits);
    }

    /** What the user should know about the counts. */
    public List<Finding> findings() {
        long lost = dropped().values().stream().mapToLong(Long::longValue).sum();
        if (lost == 0) {
            return List.of();
        }
        long all = lost + total(ranges);
        StringJoiner why = new StringJoiner(", ");
        dropped.forEach((fault, count) -> why.add(count + " " + fault.predicate()));
        return List.of(FindingKind.LEFT_OUT
                .about(
                        image.path(),
                        lost + " of " + Numbers.count(all, "range") + " in " + image.shortName() + " ("
                                + Numbers.percent(lost, all) + ") cannot have run, and are left out: " + why)
                .times(lost));
    }

    /** Whether so many ranges or samples contradict the code that it cannot be the code that ran. */
    public boolean contradictsCode() {
        long misfits =
                dropped().getOrDefault(Fault.CROSSES_BRANCH, 0L) + dropped.getOrDefault(Fault.NO_INSTRUCTION, 0L);
        if (misfits > total(ranges)) {
            return true;
        }
        BinaryCode code = image.buildId() == null && ranges.size() == 0 ? BinaryCode.of(image) : null;
        return code != null
                && !code.fits(hits().stream().mapToLong(Hits::offset).toArray());
    }

    void addRange(Source source, long origin, long first, long last, long count) {
        sources.add(source);
        if (Long.compareUnsigned(first, last) > 0) {
            drop(Fault.BACKWARDS, count);
        } else if (source != Source.TRACE && Long.compareUnsigned(last - first, LONGEST_RANGE) > 0) {
            drop(Fault.TOO_LONG, count);
        } else {
            CountTable table = source == Source.TRACE ? ranges : unchecked;
            table.add(table.row(first, last, origin, 0), COUNT, count);
        }
    }

    /** Its counters are those of a row in another table. */
    void addBranch(Source source, long from, long to, boolean isTaken, CountTable counters, int row) {
        sources.add(source);
        CountTable table = isTaken ? branches : passed;
        addRow(table, table.row(from, to), counters, row, COUNTERS);
    }

    void addHits(long offset, long count) {
        sources.add(Source.SAMPLES);
        hits.add(hits.row(offset, 0), COUNT, count);
    }

    void drop(Fault fault, long count) {
        dropped.merge(fault, count, Long::sum);
    }

    /** Takes in the counts of the same binary in another recording, where a kernel may have lain elsewhere. */
    void add(CountedCode other) {
        long shift = image.kind() == Image.Kind.KERNEL
                ? other.image.names().addressOf(0) - image.names().addressOf(0)
                : 0;
        sources.addAll(other.sources);
        other.dropped.forEach(this::drop);
        addAll(ranges, other.ranges, shift, 3, 1);
        addAll(unchecked, other.unchecked, shift, 3, 1);
        addAll(branches, other.branches, shift, 2, COUNTERS);
        addAll(passed, other.passed, shift, 2, COUNTERS);
        addAll(hits, other.hits, shift, 1, 1);
    }

    /** The first {@code offsets} words of each key are places. */
    private static void addAll(CountTable table, CountTable other, long shift, int offsets, int counters) {
        long[] key = new long[3];
        for (int i = 0; i < other.size(); i++) {
            int row = other.rowAt(i);
            for (int word = 0; word < offsets; word++) {
                key[word] = other.key(row, word) == OUTSIDE ? OUTSIDE : other.key(row, word) + shift;
            }
            addRow(table, table.row(key[0], key[1], key[2], 0), other, row, counters);
        }
    }

    private static void addRow(CountTable table, int own, CountTable other, int row, int counters) {
        for (int counter = 0; counter < counters; counter++) {
            table.add(own, counter, other.get(row, counter));
        }
    }

    /** Done late, so that only the binaries that are asked about are opened. */
    private void check() {
        if (unchecked.size() == 0) {
            return;
        }
        BinaryCode code = BinaryCode.of(image);
        for (int i = 0; i < unchecked.size(); i++) {
            int row = unchecked.rowAt(i);
            long first = unchecked.key(row, 0);
            long last = unchecked.key(row, 1);
            Fault fault = code == null ? null : code.faultOf(first, last);
            if (fault == null) {
                ranges.add(ranges.row(first, last, unchecked.key(row, 2), 0), COUNT, unchecked.get(row, COUNT));
            } else {
                drop(fault, unchecked.get(row, COUNT));
            }
        }
        unchecked.clear();
    }

    private Steps steps() {
        if (executions == null) {
            executions = new Steps(ranges());
        }
        return executions;
    }

    private Long2ObjectOpenHashMap<Outcomes> gatherOutcomes() {
        Long2ObjectOpenHashMap<Outcomes> all = new Long2ObjectOpenHashMap<>();
        // A stack's oldest branch ends no range, so only the ranges give a rate that cannot pass 100%.
        boolean byRanges = isFrom(Source.BRANCH_STACKS);
        for (Range range : byRanges ? ranges() : List.<Range>of()) {
            all.merge(range.last(), new Outcomes(0, range.count(), 0, 0, 0, 0), Outcomes::plus);
        }
        for (CountTable table : List.of(branches, passed)) {
            for (int i = 0; i < table.size(); i++) {
                int row = table.rowAt(i);
                long count = byRanges ? 0 : table.get(row, COUNT);
                Outcomes some = new Outcomes(
                        count,
                        table == branches ? count : 0,
                        table.get(row, JUDGED),
                        table.get(row, MISPREDICTED),
                        table.get(row, TIMED),
                        table.get(row, CYCLES));
                all.merge(table.key(row, 0), some, Outcomes::plus);
            }
        }
        return all;
    }

    private static long total(CountTable table) {
        long total = 0;
        for (int i = 0; i < table.size(); i++) {
            total += table.get(table.rowAt(i), COUNT);
        }
        return total;
    }

    private static <T> List<T> sorted(CountTable table, IntFunction<T> view) {
        int[] rows = new int[table.size()];
        Arrays.setAll(rows, table::rowAt);
        IntArrays.quickSort(rows, (one, other) -> {
            int word = table.key(one, 0) != table.key(other, 0) ? 0 : table.key(one, 1) != table.key(other, 1) ? 1 : 2;
            return Long.compareUnsigned(table.key(one, word), table.key(other, word));
        });
        List<T> all = new ArrayList<>(rows.length);
        for (int row : rows) {
            all.add(view.apply(row));
        }
        return all;
    }
}
