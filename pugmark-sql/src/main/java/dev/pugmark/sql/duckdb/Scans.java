package dev.pugmark.sql.duckdb;

import dev.pugmark.base.bytes.Failures;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.sql.Outcome;
import dev.pugmark.sql.Rows;
import dev.pugmark.sql.SampleSelection;
import dev.pugmark.sql.Scan;
import dev.pugmark.sql.SingleUnwinding;
import dev.pugmark.sql.Source;
import dev.pugmark.sql.Table;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.duckdb.DuckDBTableFunctionState;
import org.jspecify.annotations.Nullable;

/** The scans that a database's queries run, and what they have to say. DuckDB calls it from any of its threads. */
final class Scans implements AutoCloseable {
    /** Each open recording holds its symbols in memory. */
    private static final int MOST_AT_ONCE = 4;

    private static final int REMARKS_SHOWN = 30;

    private final List<Source> sources;
    private final int atOnce;
    private final List<Series> begun = new ArrayList<>();
    private final Set<String> advice = new TreeSet<>();
    private final SortedMap<Integer, Map<Table, Outcome>> outcomes = new TreeMap<>();
    private volatile @Nullable Throwable failure;
    private volatile @Nullable SingleUnwinding unwinding;
    private boolean hasSeveralRecordings;

    Scans(List<Source> sources, int jobs) {
        this.sources = sources;
        atOnce = Math.min(jobs, MOST_AT_ONCE);
        hasSeveralRecordings = sources.size() > 1;
    }

    /** Exported folders hold recordings that are not among the sources. */
    synchronized void noteRecordingsInAll(long count) {
        hasSeveralRecordings = count > 1;
    }

    void expectAllTables() {
        unwinding = new SingleUnwinding();
    }

    int recordingCount() {
        return sources.size();
    }

    synchronized Series begin(Table table, int[] columns) {
        boolean repeatsIds = (table == Table.STACKS || table == Table.FRAMES) && hasSeveralRecordings;
        if (repeatsIds && Arrays.stream(columns).noneMatch(column -> column == 0)) {
            advice.add(table.sqlName() + " has rows for each recording, and the query does not use its recording_id."
                    + " A join without it counts a sample once for each recording that has the same id");
        }
        Series series = new Series(table, columns);
        begun.add(series);
        return series;
    }

    /** DuckDB keeps only the text of what a scan threw. */
    void rethrowFailure() {
        Failures.rethrow(failure);
    }

    synchronized List<Finding> findings() {
        // A recording that breaks off changes counts, so it is named before any that only lacks names.
        Set<Finding> lines = new LinkedHashSet<>();
        for (boolean ofCut : new boolean[] {true, false}) {
            outcomes.forEach((index, byTable) -> byTable.values().stream()
                    .filter(outcome -> outcome.isCut() == ofCut)
                    .flatMap(outcome -> outcome.findings().stream())
                    .forEach(finding -> lines.add(named(sources.get(index), finding))));
        }
        List<Finding> shown = new ArrayList<>(lines);
        if (sources.size() > 1 && shown.size() > REMARKS_SHOWN) {
            shown.subList(REMARKS_SHOWN, shown.size()).clear();
            shown.add(
                    FindingKind.LEFT_OUT.about(
                            "remarks",
                            Numbers.count(lines.size() - shown.size(), "more remark")
                                    + " left out. A query on one recording shows all of its own, and the table recordings has lost_samples and is_cut"));
        }
        advice.forEach(text -> shown.add(FindingKind.INFORMATION.about("the query", text)));
        return shown;
    }

    @Override
    public void close() {
        List<Series> all;
        synchronized (this) {
            all = List.copyOf(begun);
        }
        all.forEach(Series::close);
        SingleUnwinding shared = unwinding;
        if (shared != null) {
            shared.close();
        }
    }

    private Scan start(Source source, Table table, int[] columns) {
        SingleUnwinding shared = unwinding;
        return shared == null
                ? Scan.start(source, table, columns, SampleSelection.ALL)
                : shared.start(source, table, columns);
    }

    private Finding named(Source source, Finding finding) {
        return sources.size() == 1 || finding.subject().startsWith(source.name())
                ? finding
                : finding.saidOf(finding.subject(), source.name() + ": ");
    }

    private synchronized void note(int source, Table table, @Nullable Outcome outcome) {
        if (outcome != null && !outcome.findings().isEmpty()) {
            // Of two scans of one table, the one that looked at more has more to say.
            outcomes.computeIfAbsent(source, _ -> new EnumMap<>(Table.class))
                    .merge(
                            table,
                            outcome,
                            (a, b) -> b.findings().size() > a.findings().size() ? b : a);
        }
    }

    /** One table of all recordings, in their order. The next few are read ahead. */
    final class Series implements DuckDBTableFunctionState {
        private final Table table;
        private final int[] columns;
        private final Queue<Scan> open = new ConcurrentLinkedQueue<>();
        private int started;
        private int finished;

        private Series(Table table, int[] columns) {
            this.table = table;
            this.columns = columns;
        }

        @Nullable
        Rows next() {
            try {
                while (finished < sources.size()) {
                    while (started < Math.min(sources.size(), finished + atOnce)) {
                        open.add(start(sources.get(started++), table, columns));
                    }
                    Rows rows = open.element().next();
                    if (rows != null) {
                        return rows;
                    }
                    note(finished++, table, open.remove().outcome());
                }
                return null;
            } catch (RuntimeException | Error e) {
                failure = e;
                throw e;
            }
        }

        @Override
        public void close() {
            open.forEach(Scan::close);
        }
    }
}
