package dev.pugmark.export.text.sched;

import static java.util.Objects.requireNonNull;

import dev.pugmark.analysis.sched.SchedListener;
import dev.pugmark.analysis.sched.SchedThread;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.base.text.TextBuffer;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;

/** The sums that {@code sched timehist} prints for each thread and CPU. */
final class TurnSummary {
    private static final class Sums {
        final LongSummaryStatistics runs = new LongSummaryStatistics();
        double squares;
        long sleep;
        long inIo;
        long preempted;
        long delay;
        long migrations;

        /** The standard error of the mean, in percent of it. */
        double spread() {
            double count = runs.getCount();
            double mean = runs.getAverage();
            return count < 2 || mean == 0
                    ? 0
                    : 100 * Math.sqrt(Math.max(0, squares - count * mean * mean) / (count - 1) / count) / mean;
        }
    }

    private final Map<SchedThread, Sums> threads = new LinkedHashMap<>();
    private final Map<Integer, Long> idleByCpu = new TreeMap<>();
    private long switches;
    private long first;
    private long last;

    /** Any turn in the chosen time, whether or not its thread is chosen. */
    void saw(SchedListener.Turn turn, long end, long idle) {
        first = first == 0 ? end : first;
        last = end;
        idleByCpu.merge(turn.cpu(), idle, Long::sum);
    }

    void add(SchedListener.Turn turn, long ran) {
        switches++;
        if (turn.thread().tid() == 0) {
            return;
        }
        Sums sums = threads.computeIfAbsent(turn.thread(), _ -> new Sums());
        sums.runs.accept(ran);
        sums.squares += (double) ran * ran;
        sums.delay += turn.delay();
        switch (turn.waitedAs()) {
            case 'R' -> sums.preempted += turn.waited();
            case 'D' -> sums.inIo += turn.waited();
            default -> sums.sleep += turn.waited();
        }
    }

    void migrated(SchedThread thread) {
        threads.computeIfAbsent(thread, _ -> new Sums()).migrations++;
    }

    void print(boolean byState, TextBuffer out) {
        out.put(byState ? "\nWait-time summary\n" : "\nRuntime summary\n")
                .put("                          comm  parent   sched-in     run-time")
                .put(
                        byState
                                ? "      sleep      iowait     preempt       delay\n"
                                : "    min-run     avg-run     max-run  stddev  migrations\n")
                .put(
                        "                                          (count)       (msec)     (msec)      (msec)      (msec)")
                .put(byState ? "       (msec)\n" : "       %\n")
                .repeat('-', 117)
                .put('\n');
        List<SchedThread> all = threads.keySet().stream()
                .filter(thread -> sumsOf(thread).runs.getCount() > 0)
                .sorted(Comparator.comparingInt(SchedThread::tid))
                .toList();
        all.stream().filter(thread -> !thread.hasExited()).forEach(thread -> printRow(thread, byState, out));
        out.put(all.isEmpty() ? "<no still running tasks>\n" : "");
        out.put(all.stream().anyMatch(SchedThread::hasExited) ? "\nTerminated tasks:\n" : "");
        all.stream().filter(SchedThread::hasExited).forEach(thread -> printRow(thread, byState, out));
        out.put("\nIdle stats:\n");
        idleByCpu.forEach((cpu, idle) -> {
            TimeHistory.putMillis(out.put("    CPU ").decimal(cpu, 2).put(" idle for "), idle, 6);
            out.put(" msec  (" + Numbers.padded(Numbers.percent(idle, last - first), 7, ' ') + ")\n");
        });
        long ran =
                threads.values().stream().mapToLong(sums -> sums.runs.getSum()).sum();
        out.put("\n    Total number of unique tasks: " + all.size());
        out.put("\nTotal number of context switches: " + switches);
        TimeHistory.putMillis(out.put("\n           Total run time (msec): "), ran, 2);
        TimeHistory.putMillis(out.put("\n    Total scheduling time (msec): "), last - first, 2);
        out.put(" (x " + idleByCpu.size() + ")\n");
    }

    private void printRow(SchedThread thread, boolean byState, TextBuffer out) {
        Sums sums = sumsOf(thread);
        out.put(Numbers.padded(TimeHistory.label(thread), TimeHistory.NAME_WIDTH, ' '));
        out.decimal(thread.parent(), 8).decimal(sums.runs.getCount(), 11).put(' ');
        TimeHistory.putMillis(out, sums.runs.getSum(), 8);
        TimeHistory.putMillis(out, byState ? sums.sleep : sums.runs.getMin(), 6);
        TimeHistory.putMillis(out, byState ? sums.inIo : (long) sums.runs.getAverage(), 7);
        TimeHistory.putMillis(out, byState ? sums.preempted : sums.runs.getMax(), 7);
        if (byState) {
            TimeHistory.putMillis(out, sums.delay, 7);
        } else {
            out.put(String.format(Locale.ROOT, "  %5.2f   %5d", sums.spread(), sums.migrations));
        }
        out.put('\n');
    }

    private Sums sumsOf(SchedThread thread) {
        return requireNonNull(threads.get(thread));
    }
}
