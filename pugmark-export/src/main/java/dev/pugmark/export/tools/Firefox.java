package dev.pugmark.export.tools;

import static dev.pugmark.export.tools.FirefoxTables.column;
import static dev.pugmark.export.tools.FirefoxTables.table;

import dev.pugmark.analysis.profile.Measure;
import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.profile.SampleLog;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Json;
import dev.pugmark.base.text.Printable;
import dev.pugmark.export.stacks.Export;
import dev.pugmark.export.stacks.Request;
import dev.pugmark.export.stacks.RowGroups;
import dev.pugmark.export.stacks.Threads;
import dev.pugmark.pass.Pass;
import dev.pugmark.pass.Summary;
import dev.pugmark.pass.ThreadStates;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.stack.frame.Frame;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The Firefox Profiler's processed format. The profiler upgrades every older version as it loads it. */
public final class Firefox implements Export {
    /** The first whose threads share their tables. */
    private static final int PROCESSED_VERSION = 60;

    private static final int GECKO_VERSION = 32;

    private static final double NANOSECONDS_A_MILLISECOND = 1e6;

    private final Selection selection;
    private final String title;
    private final NamedProfile<Frame> named;
    private final SampleLog log;
    private final FirefoxTables tables;
    private final Threads threads = new Threads();
    private final FirefoxMarkers markers = new FirefoxMarkers(threads);
    private final boolean isOfDurations;
    private final long start;

    public Firefox(Request request) {
        Pass pass = request.recording().pass();
        var _ = new ThreadStates(pass, markers);
        isOfDurations = request.isOfDurations();
        selection = request.select(request.read(pass, Request.SAMPLES.withLines(true)), Measure.SAMPLES);
        title = request.title(selection.profile());
        named = selection.profile().named(frame -> frame);
        log = selection.profile().log();
        tables = new FirefoxTables(named);
        long first = markers.firstTime();
        start = first == 0 || log.firstTime() == 0
                ? Math.max(first, log.firstTime())
                : Math.min(first, log.firstTime());
    }

    @Override
    public Selection selection() {
        return selection;
    }

    @Override
    public List<Finding> findings() {
        List<Finding> findings = new ArrayList<>(selection.findingsWithTimes());
        if (log.lastTime() == 0 && log.size() > 0) {
            findings.add(FindingKind.FIELD_ABSENT
                    .about("the samples", "the samples have no times")
                    .consequence(", so the timeline shows only their order"));
        }
        return findings;
    }

    @Override
    public void write(OutputStream out) {

        int[][] rows = RowGroups.byThread(selection, named, threads);
        List<Object> shown = new ArrayList<>();
        for (int thread = 0; thread < rows.length; thread++) {
            if (rows[thread].length > 0 || markers.has(thread)) {
                shown.add(thread(threads.list().get(thread), rows[thread], thread));
            }
        }
        if (shown.isEmpty()) {
            shown.add(thread(new Threads.Entry(0, 0, "no samples"), new int[0], -1));
        }
        Json.write(
                Json.object(
                        "meta",
                        meta(),
                        "libs",
                        tables.libs(),
                        "pages",
                        List.of(),
                        "threads",
                        shown,
                        "shared",
                        tables.shared()),
                out);
    }

    private Object meta() {
        List<Object> notes = new ArrayList<>();
        Event event = selection.event();
        if (event != null) {
            Summary summary = selection.profile().summary();
            notes.add(note(
                    "Event",
                    isOfDurations
                            ? summary.quality().period(event) + " nanoseconds of " + event.name() + " time"
                            : summary.qualityLine(event)));
        }
        selection.profile().summary().findings().forEach(finding -> notes.add(note("Remark", finding.line())));
        Map<String, @Nullable Object> meta = Json.object(
                "version",
                GECKO_VERSION,
                "preprocessedProfileVersion",
                PROCESSED_VERSION,
                "product",
                title,
                "importedFrom",
                "Pugmark",
                "interval",
                isOfCpuTime() ? Math.max(1, selection.meanPeriod()) / NANOSECONDS_A_MILLISECOND : 1.0,
                "startTime",
                0,
                "processType",
                0,
                "stackwalk",
                1,
                "symbolicated",
                true,
                "symbolicationNotSupported",
                true,
                "usesOnlyOneStackType",
                true,
                "sourceCodeIsNotOnSearchfox",
                true,
                "categories",
                FirefoxTables.categories(),
                "markerSchema",
                markers.schemas(),
                "extra",
                List.of(Json.object("label", "Pugmark", "entries", notes)));
        if (isOfCpuTime()) {
            meta.put("sampleUnits", Json.object("time", "ms", "eventDelay", "ms", "threadCPUDelta", "ns"));
        }
        return meta;
    }

    private boolean isOfCpuTime() {
        return selection.isTime() && !isOfDurations;
    }

    /** The profiler's only unit of time for weights is the millisecond. */
    private Object weightOf(int row) {
        if (isOfDurations) {
            return log.period(row) / NANOSECONDS_A_MILLISECOND;
        }
        return selection.weightOf(row);
    }

    private static Object note(String label, String text) {
        return Json.object("label", label, "format", "string", "value", Printable.of(text));
    }

    private Object thread(Threads.Entry thread, int[] rows, int number) {
        Map<String, @Nullable Object> samples = table(
                rows.length,
                Json.object(
                        "stack", column(index -> named.counts().node(named.entryOf(log, rows[index])) - 1),
                        "time",
                                column(index ->
                                        log.lastTime() == 0 ? rows[index] : milliseconds(log.time(rows[index]))),
                        "weight", column(index -> weightOf(rows[index]))));
        samples.put("weightType", isOfDurations ? "tracing-ms" : "samples");
        if (isOfCpuTime()) {
            samples.put("threadCPUDelta", Json.array(rows.length, index -> log.period(rows[index])));
        }
        return Json.object(
                "name",
                thread.name(),
                "processName",
                threads.processName(thread),
                "processType",
                "default",
                "isMainThread",
                thread.pid() == thread.tid(),
                "pid",
                Integer.toString(thread.pid()),
                "tid",
                thread.tid(),
                "processStartupTime",
                0,
                "processShutdownTime",
                null,
                "registerTime",
                0,
                "unregisterTime",
                null,
                "pausedRanges",
                List.of(),
                "samples",
                samples,
                "markers",
                markers.tableOf(number, tables, this::milliseconds));
    }

    private double milliseconds(long time) {
        return Math.max(0, time - start) / NANOSECONDS_A_MILLISECOND;
    }
}
