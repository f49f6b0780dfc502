package dev.pugmark.analysis.waits;

import dev.pugmark.analysis.profile.Context;
import dev.pugmark.analysis.profile.FunctionLabel;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BinaryOperator;

/**
 * Tells the waits for work from those that hold work up. A thread that has no work left waits for more, so the place of
 * its last wait is suspect. That place is idle if the wait outlasted the main thread's, or if a whole pool ends there and
 * not while the main thread is waiting for it.
 */
final class IdleWaits {
    private static final int SMALLEST_POOL = 3;
    private static final Set<String> POOL_WAITS = Set.of("condition", "futex", "descriptors");

    /** The JVM's launcher runs the program's main method in a second thread. */
    private static final String JAVA_MAIN = "JavaMain";

    /** A thread's waits at one place, as if each had followed the last at once. */
    private record Stretch(long nanos, long end) {
        Stretch plus(Stretch other) {
            return new Stretch(nanos + other.nanos, Math.max(end, other.end));
        }
    }

    private final Set<List<FunctionLabel>> idleStacks = new HashSet<>();

    /** A thread that waited at a place for less than {@code noticeable} nanoseconds outlasts nothing. */
    IdleWaits(List<WaitSite> sites, long noticeable) {
        Map<Integer, Integer> mainThreads = new HashMap<>();
        sites.stream()
                .filter(site -> site.has(JAVA_MAIN))
                .forEach(site ->
                        mainThreads.put(site.thread().pid(), site.thread().tid()));
        Map<Integer, Long> mainWaitedUntil = new HashMap<>();
        Map<Integer, Map<List<FunctionLabel>, Stretch>> mainWaits = new HashMap<>();
        Map<Integer, WaitSite> lastOfThread = new HashMap<>();
        for (WaitSite site : sites) {
            Context thread = site.thread();
            if (thread.tid() == mainThreads.getOrDefault(thread.pid(), thread.pid())) {
                mainWaitedUntil.merge(thread.pid(), site.lastLongEnd(), Math::max);
                if (site.lastLongEnd() != 0) {
                    mainWaits
                            .computeIfAbsent(thread.pid(), _ -> new HashMap<>())
                            .merge(site.stack(), new Stretch(site.nanos(), site.lastLongEnd()), Stretch::plus);
                }
            } else {
                lastOfThread.merge(
                        thread.tid(),
                        site,
                        BinaryOperator.maxBy(
                                Comparator.comparingLong(WaitSite::lastLongEnd).thenComparingLong(WaitSite::lastEnd)));
            }
        }
        Map<List<FunctionLabel>, Integer> poolSizes = new HashMap<>();
        for (WaitSite last : lastOfThread.values()) {
            boolean heldMainUp = mainWaits.getOrDefault(last.thread().pid(), Map.of()).values().stream()
                    .anyMatch(main -> last.lastEnd() > main.end - main.nanos && last.lastEnd() < main.end - noticeable);
            if (heldMainUp || isInTask(last)) {
                continue;
            }
            boolean suitsPool = POOL_WAITS.contains(last.on());
            boolean outlasted = last.nanos() >= noticeable
                    && last.lastEnd()
                            > mainWaitedUntil.getOrDefault(last.thread().pid(), 0L);
            if ((suitsPool && poolSizes.merge(last.stack(), 1, Integer::sum) >= SMALLEST_POOL)
                    || (outlasted
                            && (suitsPool
                                    || last.on().equals("timer")
                                    || last.on().equals("signal")))) {
                idleStacks.add(last.stack());
            }
        }
    }

    boolean has(WaitSite site) {
        return isKnown(site) || idleStacks.contains(site.stack());
    }

    /** Whether its frames show that it is idle, so that this is no guess. */
    static boolean isKnown(WaitSite site) {
        return site.kind() == WaitKind.IDLE || isJvmService(site);
    }

    /** A worker of the JDK's pools has work unless it is in one of the known places. */
    private static boolean isInTask(WaitSite site) {
        return site.has("java.util.concurrent.ThreadPoolExecutor.runWorker")
                || site.has("java.util.concurrent.ForkJoinTask.doExec");
    }

    /** The collector, the compilers and the like run no Java code. */
    private static boolean isJvmService(WaitSite site) {
        return site.has("thread_native_entry")
                && site.stack().stream().noneMatch(frame -> frame.kind() == FunctionLabel.Kind.JIT);
    }
}
