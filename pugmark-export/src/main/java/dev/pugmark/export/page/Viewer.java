package dev.pugmark.export.page;

import static java.util.Objects.requireNonNull;

import dev.pugmark.analysis.profile.Breakdown;
import dev.pugmark.analysis.profile.Measure;
import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.profile.SampleLog;
import dev.pugmark.analysis.profile.Selection;
import dev.pugmark.analysis.report.SortKey;
import dev.pugmark.base.finding.Finding;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Json;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.export.stacks.Export;
import dev.pugmark.export.stacks.Numbering;
import dev.pugmark.export.stacks.Request;
import dev.pugmark.export.stacks.Threads;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.Pass;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.Summary;
import dev.pugmark.pass.ThreadStates;
import dev.pugmark.pass.Timing;
import dev.pugmark.pass.TracedCalls;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.stack.frame.Frame;
import dev.pugmark.trace.flow.Trace;
import dev.pugmark.trace.samples.Itrace;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The whole page: stacks, samples in time, code, data addresses and a trace's calls. */
public final class Viewer implements Export {
    /** Into about this many stretches a trace's exact counts are cut, which is how finely they can be selected. */
    private static final long TRACE_STRETCHES = 500;

    private static final long LONGEST_TRACE_STRETCH = 10_000_000;
    /** A sample's time is rounded to about this part of the recording, to keep the page small. */
    private static final long TIME_STEPS = 1 << 21;

    private final Request request;
    private final Selection selection;
    private final Stacks stacks = new Stacks();
    private final Threads threads = new Threads();
    private final Programs programs = new Programs();
    private final List<Finding> findings = new ArrayList<>();
    private final @Nullable Calls calls;
    private long traceStretch;

    private final Spans spans = new Spans(threads);
    private final WaitStories stories = new WaitStories(spans);
    private final boolean hasWakeUps;

    /** Whether it has waiting and wall time beside the recorded samples. */
    private final boolean hasWaits;

    /** It has a pass of its own, so that the recorded samples keep their figures, their remarks and their times. */
    private @Nullable Profile wall;

    public Viewer(Request request) {
        this.request = request;
        AnalysisOptions options = request.options();
        // With q the user asked for a trace to be read without its code.
        calls = options.itrace().depth() == Trace.Depth.FLOW
                        && request.recording().hasTrace()
                ? readCalls()
                : null;
        if (calls != null && calls.lastTime() > 0) {
            long stretch = (calls.lastTime() - calls.firstTime()) / TRACE_STRETCHES;
            traceStretch = Math.clamp(stretch, 1, LONGEST_TRACE_STRETCH);
            options = options.with(options.itrace().countedEvery(traceStretch));
        }
        if (calls != null && options.itrace().has(Itrace.Choice.EXACT)) {
            options = options.with(options.itrace().countedIn(calls.cutIntoParts()));
        }
        hasWaits = (request.isOfDurations() || request.recording().hasWaits())
                && !request.recording().hasTrace();
        Pass pass = request.recording().pass(hasWaits ? options.with(Timing.RECORDED) : options);
        pass.subscribe(programs);
        ThreadStates states = new ThreadStates(pass, spans);
        selection = request.select(
                request.read(pass, Request.SAMPLES.withLines(true).by(dataObjectKey())), Measure.PERIOD);
        hasWakeUps = states.hasWakeUps();
        if (hasWaits && request.isOfDurations()) {
            // A recording without switches is refused before any of the page is written.
            wall = readWall();
        }
    }

    /** Of the recorded samples, unless waiting or wall time was asked for. */
    @Override
    public Selection selection() {
        return request.isOfDurations() && wall != null ? request.select(wall, Measure.PERIOD) : selection;
    }

    private Profile readWall() {
        Pass pass = request.recording().pass(request.options().with(Timing.WALL));
        Breakdown detail = Request.byState(Request.SAMPLES.withLines(true));
        return request.progress()
                .during(request.recording(), () -> Profile.of(pass, detail, stories::newConsumer, stories::commit));
    }

    /** The last one says what the page holds. */
    @Override
    public List<Finding> findings() {
        return findings;
    }

    private Calls readCalls() {
        TracedCalls traced = new TracedCalls(request.recording());
        Calls found = new Calls(stacks, threads, traced.hasTimes());
        traced.read(found);
        return found;
    }

    /** Names the mapping of each data address, if there can be any. */
    private static List<Function<ResolvedSample, String>> dataObjectKey() {
        Function<ResolvedSample, String> mapping =
                requireNonNull(SortKey.parse("dso_daddr").getFirst().ofSample());
        return List.of(sample ->
                sample.traced() == null && sample.layout().has(SampleType.ADDR) && sample.fields().address != 0
                        ? mapping.apply(sample)
                        : "");
    }

    @Override
    public void write(OutputStream out) {
        Profile profile = selection.profile();
        SampleLog log = profile.log();
        NamedProfile<Frame> named = profile.named(frame -> frame);

        long origin = earliest(earliest(log.firstTime(), spans.firstTime()), calls == null ? 0 : calls.firstTime());
        long end = Math.max(Math.max(log.lastTime(), spans.lastTime()), calls == null ? 0 : calls.lastTime());
        long timeUnit = Math.max(1, (end - origin) / TIME_STEPS);
        Numbering<Event> events = new Numbering<>();
        Banner banner = new Banner();
        banner.add(selection, "");
        List<HotCode.Part> parts = new ArrayList<>(List.of(new HotCode.Part(named, profile.summary(), 0)));
        Rows rows = new Rows(stacks, threads);
        if (selection.event() != null) {
            events.of(selection.event());
        }
        rows.addSamples(log, named, events);
        List<Object> described = new ArrayList<>();
        events.values().forEach(event -> described.add(Stacks.describe(profile, event)));
        if (hasWaits) {
            addWaits(rows, parts, described, banner);
        }
        HotCode code = new HotCode(parts, stacks, request, selection.event());
        findings.addAll(spans.findings());
        if (calls != null) {
            banner.addGaps(calls.gapCount());
            findings.addAll(calls.findings());
        }
        findings.forEach(banner::add);
        selection.timeFindings().forEach(banner::add);
        code.findings().forEach(banner::addSmall);
        Map<String, @Nullable Object> data = banner.toData("viewer", request.title(profile), selection);
        data.put("embedded", code.embedded());
        data.put("whyEmpty", Banner.whyEmpty(selection, request.options().filter()));
        data.put("events", described);
        if (hasWaits && request.isOfDurations()) {
            data.put(
                    "firstEvent",
                    Math.max(0, described.size() - (request.options().timing().wall() ? 1 : 2)));
        }
        data.put("rows", rows.toData(origin, timeUnit));
        data.put("code", code.toData());
        data.put("calls", calls == null || calls.size() == 0 ? null : calls.toData(origin));
        if (end > origin) {
            Map<String, @Nullable Object> states = spans.toData(stacks.columns, origin);
            states.put("hasWakeUps", hasWakeUps);
            stories.addTo(states, stacks, request.options().inline());
            data.put(
                    "time",
                    Json.object(
                            "origin",
                            Numbers.seconds(origin, true),
                            "duration",
                            end - origin,
                            "unit",
                            timeUnit,
                            "resolution",
                            Math.max(timeUnit, Math.max(log.resolution(), traceStretch)),
                            "states",
                            states));
        }
        data.put("threads", Json.array(threads.list().size(), index -> {
            Threads.Entry thread = threads.list().get(index);
            return Json.object(
                    "pid",
                    thread.pid(),
                    "tid",
                    thread.tid(),
                    "name",
                    thread.name(),
                    "program",
                    programs.of(thread, threads));
        }));
        stacks.addTo(data);
        Page.write(data, stacks.columns, out);
        listEmbedded(code);
    }

    /** Waiting and wall time become the last two events. */
    private void addWaits(Rows rows, List<HotCode.Part> parts, List<Object> events, Banner banner) {
        Profile profile = wall != null ? wall : readWall();
        NamedProfile<Frame> named = profile.named(frame -> frame);
        // From here on the profile's own tree can be collected.
        Summary summary = profile.summary();
        WallRows found = new WallRows(profile.log(), named);
        if (found.series.isEmpty()) {
            return;
        }
        parts.add(new HotCode.Part(named, summary, stacks.siteCount()));
        rows.addWall(found, named, events.size());
        events.add(Stacks.describeDurations(Timing.WAITING_EVENT, found.resolution()));
        events.add(Stacks.describeDurations(Timing.WALL_EVENT, found.resolution()));
        findings.addAll(found.findings());
        banner.addDurations(summary);
    }

    private void listEmbedded(HotCode code) {
        findings.addAll(code.findings());
        List<String> parts = new ArrayList<>(List.of(
                request.withArguments() ? "the command line" : "the program's name",
                "names of threads, functions and files" + (hasWaits ? ", and what threads waited on" : "")));
        parts.addAll(code.embedded());
        findings.add(FindingKind.INFORMATION
                .that("the page", " holds " + String.join("; ", parts) + (code.hasSource() ? "" : "; no source code"))
                .remedy(code.hasSource() ? ". --no-source leaves the source out" : "")
                .headline("the page holds " + (request.withArguments() ? "the command line, " : "")
                        + "names, disassembly and "
                        + (code.hasSource() ? "source code, which --no-source leaves out" : "no source code")));
    }

    /** 0 is no time. */
    private static long earliest(long one, long other) {
        return one == 0 || other == 0 ? Math.max(one, other) : Math.min(one, other);
    }
}
