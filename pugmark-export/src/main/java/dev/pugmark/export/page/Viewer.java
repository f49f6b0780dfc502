package dev.pugmark.export.page;

import static java.util.Objects.requireNonNull;

import dev.pugmark.analysis.profile.Context;
import dev.pugmark.analysis.profile.FunctionLabel;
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
import dev.pugmark.base.text.Printable;
import dev.pugmark.export.stacks.Export;
import dev.pugmark.export.stacks.Numbering;
import dev.pugmark.export.stacks.Request;
import dev.pugmark.export.stacks.RowGroups;
import dev.pugmark.export.stacks.StackTree;
import dev.pugmark.export.stacks.Threads;
import dev.pugmark.pass.AnalysisOptions;
import dev.pugmark.pass.CpuSpans;
import dev.pugmark.pass.Pass;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.TracedCalls;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.records.SampleType;
import dev.pugmark.stack.frame.Frame;
import dev.pugmark.trace.flow.Trace;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Arrays;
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
    private final List<Finding> findings = new ArrayList<>();
    private final @Nullable Calls calls;
    private long traceStretch;

    private final Spans spans = new Spans(threads);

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
        Pass pass = request.recording().pass(options).subscribe(new CpuSpans(options.filter(), spans));
        selection = request.select(
                request.read(pass, Request.SAMPLES.withLines(true).by(dataObjectKey())), Measure.PERIOD);
    }

    @Override
    public Selection selection() {
        return selection;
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
        Object rows = rows(named, events, origin, timeUnit);
        HotCode code = new HotCode(named, profile.summary(), stacks, request);

        Banner banner = new Banner();
        banner.add(selection, "");
        findings.addAll(spans.findings());
        if (calls != null) {
            banner.addGaps(calls.gapCount());
            findings.addAll(calls.findings());
        }
        findings.forEach(banner::add);
        selection.timeFindings().forEach(banner::add);
        code.findings().forEach(banner::add);
        Map<String, @Nullable Object> data = banner.toData("viewer", request.title(profile), selection);
        data.put("embedded", code.embedded());
        data.put("whyEmpty", Banner.whyEmpty(selection, request.options().filter()));
        data.put(
                "events",
                Json.array(
                        events.size(),
                        index -> Stacks.describe(profile, events.values().get(index))));
        data.put("rows", rows);
        data.put("code", code.toData());
        data.put("calls", calls == null || calls.size() == 0 ? null : calls.toData(origin));
        if (end > origin) {
            data.put(
                    "time",
                    Json.object(
                            "origin", Numbers.seconds(origin, true),
                            "duration", end - origin,
                            "unit", timeUnit,
                            "resolution", Math.max(timeUnit, Math.max(log.resolution(), traceStretch)),
                            "waits", spans.toData(stacks.columns, origin)));
        }
        data.put("threads", Json.array(threads.list().size(), index -> {
            Threads.Entry thread = threads.list().get(index);
            return Json.object("pid", thread.pid(), "tid", thread.tid(), "name", thread.name());
        }));
        stacks.addTo(data);
        Page.write(data, stacks.columns, out);
        listEmbedded(code);
    }

    private void listEmbedded(HotCode code) {
        findings.addAll(code.findings());
        List<String> parts = new ArrayList<>(List.of(
                request.withArguments() ? "the command line" : "the program's name",
                "names of threads, functions and files"));
        parts.addAll(code.embedded());
        findings.add(FindingKind.INFORMATION
                .that("the page", " holds " + String.join("; ", parts) + (code.hasSource() ? "" : "; no source code"))
                .remedy(code.hasSource() ? ". --no-source leaves the source out" : ""));
    }

    /** The rows of each context follow one another, so that thread and event need no columns. */
    private Object rows(NamedProfile<Frame> named, Numbering<Event> events, long origin, long timeUnit) {
        SampleLog log = selection.profile().log();
        NamedProfile<Object> sites = new NamedProfile<>(
                named.tree(), new ArrayList<>(named.names()), named.contexts(), named.counts(), named.merged());
        StackTree<Object> tree = new StackTree<>(sites, FunctionLabel::ofThread, _ -> true);
        int[] nodeOfTree = stacks.addTree(
                tree, site -> site instanceof Frame frame ? FunctionLabel.of(frame) : (FunctionLabel) site);
        if (selection.event() != null) {
            events.of(selection.event());
        }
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
        PackedNumbers columns = stacks.columns;
        return Json.object(
                "node", columns.add(count, index -> nodeOfTree[tree.nodeOf(named.entryOf(log, order[index]))]),
                "time", columns.addSteps(count, index -> Math.max(0, log.time(order[index]) - origin) / timeUnit),
                "samples", columns.add(count, index -> log.samples(order[index])),
                "period", columns.addSteps(count, index -> log.period(order[index])),
                "virtual", addresses(count, index -> log.address(order[index])),
                "physical", addresses(count, index -> log.physicalAddress(order[index])));
    }

    /** In two halves, as the page's numbers have 53 bits. */
    private Object addresses(int count, PackedNumbers.Values values) {
        return List.of(
                stacks.columns.addSteps(count, index -> values.at(index) >> 32),
                stacks.columns.addSteps(count, index -> values.at(index) & 0xffff_ffffL));
    }

    /** 0 is no time. */
    private static long earliest(long one, long other) {
        return one == 0 || other == 0 ? Math.max(one, other) : Math.min(one, other);
    }
}
