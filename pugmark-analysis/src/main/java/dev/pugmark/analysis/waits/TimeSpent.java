package dev.pugmark.analysis.waits;

import static java.util.Objects.requireNonNull;

import dev.pugmark.analysis.profile.Breakdown;
import dev.pugmark.analysis.profile.Context;
import dev.pugmark.analysis.profile.FunctionLabel;
import dev.pugmark.analysis.profile.NamedProfile;
import dev.pugmark.analysis.profile.Profile;
import dev.pugmark.analysis.profile.SampleLog;
import dev.pugmark.analysis.report.WaitKeys;
import dev.pugmark.pass.CpuSpans;
import dev.pugmark.pass.OpenRecording;
import dev.pugmark.pass.Pass;
import dev.pugmark.pass.Timing;
import dev.pugmark.pass.Wait;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;

/** Where a recording's elapsed time went, in nanoseconds. */
public final class TimeSpent {
    /** A wait of this part of the run is noticeable. */
    private static final int NOTICEABLE = 100;

    /** Waits matter once they add up to this part of the run. */
    private static final int MATTERS = 10;

    /**
     * Waits that look alike.
     *
     * @param callers innermost first
     * @param thread the name of one of the threads
     */
    public record Row(String on, List<String> callers, String thread, int threads, long nanos, long count) {}

    private record Key(String on, List<String> callers) {}

    private final Elapsed elapsed = new Elapsed();
    private final Map<Key, List<WaitSite>> listed = new HashMap<>();
    private final Map<Key, List<WaitSite>> takenForIdle = new HashMap<>();
    private final Set<Integer> idleThreads = new HashSet<>();
    private final IntOpenHashSet switchedThreads = new IntOpenHashSet();
    private long inUser;
    private long inKernel;
    private long unsampled;
    private long blocked;
    private long unseen;
    private long idle;
    private long holdingUp;

    /** Takes a pass. */
    public TimeSpent(OpenRecording recording) {
        Pass pass = recording
                .pass(recording.options().with(Timing.WALL).inlining(true))
                .subscribe(new CpuSpans(this::take));
        Profile profile = Profile.of(
                pass,
                Breakdown.STACKS_OF_WAITS
                        .byThread()
                        .logged()
                        .by(List.of(
                                requireNonNull(WaitKeys.STATE.ofSample()),
                                requireNonNull(WaitKeys.WAITS_ON.ofSample()))));
        List<WaitSite> withoutStack = new ArrayList<>();
        List<WaitSite> sites = sitesIn(profile, withoutStack);
        IdleWaits idleWaits = new IdleWaits(sites, elapsed() / NOTICEABLE);
        Set<Integer> heldUp = new HashSet<>();
        for (WaitSite site : sites) {
            if (idleWaits.has(site)) {
                idle += site.nanos();
                idleThreads.add(site.thread().tid());
                if (!IdleWaits.isKnown(site)) {
                    takenForIdle
                            .computeIfAbsent(new Key(site.on(), site.callers()), _ -> new ArrayList<>())
                            .add(site);
                }
            } else {
                blocked += site.nanos();
                heldUp.add(site.thread().tid());
                list(new Key(site.on(), site.callers()), site);
            }
        }
        // One lost record makes a hole in every thread, and those of the idle would outweigh all true waits.
        for (WaitSite site : withoutStack) {
            if (idleThreads.contains(site.thread().tid())
                    && !heldUp.contains(site.thread().tid())) {
                idle += site.nanos();
            } else {
                unseen += site.nanos();
                list(new Key("?", List.of(stateOf(site.thread()).marker())), site);
            }
        }
    }

    public long elapsed() {
        return elapsed.nanos();
    }

    /** The part of the elapsed time in which no thread was on a CPU. */
    public long noneRunning() {
        return elapsed.noneRunning();
    }

    /** Whether every thread was blocked for most of the elapsed time. */
    public boolean isMostlyBlocked() {
        return 2 * elapsed.allBlocked() > elapsed();
    }

    /** On a CPU, over all threads. */
    public long running() {
        return inUser + inKernel + unsampled;
    }

    public long sampledInUser() {
        return inUser;
    }

    /** On a CPU, with no sample that stands for it. */
    public long unsampled() {
        return unsampled;
    }

    /** Blocked, over all threads but the idle. */
    public long blocked() {
        return blocked + unseen;
    }

    public long blockedWithStack() {
        return blocked;
    }

    /** The waits for work, which {@link #rows} leaves out. */
    public long idle() {
        return idle;
    }

    public int idleThreads() {
        return idleThreads.size();
    }

    public boolean waitingMatters() {
        return holdingUp * MATTERS > Math.max(elapsed(), running()) || noneRunning() * MATTERS > elapsed();
    }

    /** The largest first, down to those that are noticeable. */
    public List<Row> rows() {
        return rowsOf(listed);
    }

    /** As {@link #rows}, for the waits that count as idle only by how their threads behaved. */
    public List<Row> guessedIdle() {
        return rowsOf(takenForIdle);
    }

    private List<Row> rowsOf(Map<Key, List<WaitSite>> places) {
        List<Row> rows = new ArrayList<>();
        places.forEach((key, sites) -> rows.add(new Row(
                key.on(),
                key.callers(),
                Collections.max(sites, Comparator.comparingLong(WaitSite::nanos))
                        .thread()
                        .comm(),
                (int) sites.stream()
                        .mapToInt(site -> site.thread().tid())
                        .distinct()
                        .count(),
                sites.stream().mapToLong(WaitSite::nanos).sum(),
                sites.stream().mapToLong(WaitSite::count).sum())));
        rows.removeIf(row -> row.nanos() * NOTICEABLE < elapsed());
        rows.sort(Comparator.comparingLong(Row::nanos).reversed().thenComparing(Row::toString));
        return rows;
    }

    private void take(CpuSpans.Span span) {
        switchedThreads.add(span.task().tid());
        elapsed.accept(span);
    }

    /** A thread of a process that ran already may have no switch. It has then waited, or run, all the time. */
    private void addUnswitched(NamedProfile<FunctionLabel> named, SampleLog log) {
        boolean anyRan = false;
        for (int row = 0; row < log.size(); row++) {
            Context context = named.contextOf(named.entryOf(log, row));
            if (!switchedThreads.contains(context.tid())) {
                elapsed.include(log.time(row), log.time(row) + log.period(row));
                anyRan |= stateOf(context) == Wait.State.RUNNING;
            }
        }
        if (anyRan) {
            elapsed.ranThroughout();
        }
    }

    private static Wait.State stateOf(Context context) {
        return Wait.State.valueOf(context.values().getFirst().toUpperCase(Locale.ROOT));
    }

    private void list(Key key, WaitSite site) {
        listed.computeIfAbsent(key, _ -> new ArrayList<>()).add(site);
        holdingUp += site.isForOwnChild() ? 0 : site.nanos();
    }

    /** Returns the blocked waits that have stacks, collects those without, and counts all other time. */
    private List<WaitSite> sitesIn(Profile profile, List<WaitSite> withoutStack) {
        NamedProfile<FunctionLabel> named = profile.named(FunctionLabel::of);
        long[] lastEnds = new long[named.counts().size()];
        long[] lastLongEnds = new long[lastEnds.length];
        SampleLog log = profile.log();
        addUnswitched(named, log);
        for (int row = 0; row < log.size(); row++) {
            int entry = named.entryOf(log, row);
            long end = log.time(row) + log.period(row);
            lastEnds[entry] = Math.max(lastEnds[entry], end);
            lastLongEnds[entry] = Math.max(lastLongEnds[entry], log.period(row) * NOTICEABLE > elapsed() ? end : 0);
        }
        List<WaitSite> sites = new ArrayList<>();
        for (int entry = 0; entry < lastEnds.length; entry++) {
            Context context = named.contextOf(entry);
            Wait.State state = stateOf(context);
            FunctionLabel leaf = named.nameOf(named.counts().node(entry));
            boolean hasStack = !leaf.name().equals(state.marker());
            long nanos = named.counts().period(entry);
            if (state == Wait.State.RUNNING) {
                unsampled += hasStack ? 0 : nanos;
                inKernel += leaf.kind() == FunctionLabel.Kind.KERNEL ? nanos : 0;
                inUser += hasStack && leaf.kind() != FunctionLabel.Kind.KERNEL ? nanos : 0;
                continue;
            }
            List<FunctionLabel> stack = Arrays.stream(named.path(named.counts().node(entry)))
                    .mapToObj(named.names()::get)
                    .filter(frame -> frame.kind() != FunctionLabel.Kind.KERNEL)
                    .toList();
            WaitSite site = new WaitSite(
                    context,
                    stack,
                    context.values().getLast(),
                    WaitKind.of(stack),
                    nanos,
                    named.counts().samples(entry),
                    lastEnds[entry],
                    lastLongEnds[entry]);
            if (state == Wait.State.RUNNABLE) {
                list(new Key("a CPU", List.of(state.marker())), site);
            } else {
                (hasStack && state == Wait.State.BLOCKED ? sites : withoutStack).add(site);
            }
        }
        return sites;
    }
}
