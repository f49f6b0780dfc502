package dev.pugmark.counters;

import dev.pugmark.PugmarkException;
import java.util.List;
import java.util.Locale;

/** Compares reads in user mode with system calls. It needs no test library, so that it can run in a guest. */
public final class HardwareCheck {
    static volatile long sink;

    private HardwareCheck() {}

    /** The argument is {@code user} or {@code system}, the path that reads must take; or {@code any}, which may skip. */
    public static void main(String[] args) {
        String obstacle = obstacle();
        if (args[0].equals("any") && obstacle != null) {
            System.out.println("skipped: " + obstacle);
            return;
        }
        // On arm64 the first has the cycle counter to itself, and the second takes a general counter.
        for (String event : List.of("cycles:u", "instructions:u")) {
            double worst = worstDisagreement(event, !args[0].equals("system"));
            System.out.printf(
                    Locale.ROOT,
                    "%s: %s; differs from read by at most %.3f%%%n",
                    event,
                    obstacle == null ? "user mode" : obstacle,
                    100 * worst);
            if (!(worst < 0.01)) {
                throw new AssertionError(event + " disagrees");
            }
        }
    }

    /** Why counters cannot be read in user mode here; null if they can. */
    static String obstacle() {
        try (var counters = Counters.open("cycles:u")) {
            return counters.readPath().isUserMode() ? null : counters.readPath().reason();
        } catch (PugmarkException e) {
            return e.getMessage();
        }
    }

    /** Reads each stretch of work twice: while counting, and when paused, which only a system call can do. */
    static double worstDisagreement(String event, boolean userMode) {
        double worst = 0;
        try (var counters = Counters.open(event)) {
            Counts direct = counters.read();
            for (int round = 0; round < 6; round++) {
                counters.pause();
                Counts start = counters.read();
                counters.resume();
                counters.readInto(direct);
                if (counters.readPath().isUserMode() != userMode) {
                    throw new AssertionError("wrong path: " + counters.readPath());
                }
                for (int i = 0; i < 5_000_000; i++) {
                    sink = i;
                }
                counters.readInto(direct);
                counters.pause();
                Count fast = direct.since(start).get(0);
                Count slow = counters.read().since(start).get(0);
                double counts = Math.abs(1 - (double) fast.counted() / slow.counted());
                double times = Math.abs(1 - (double) fast.runningNanos() / slow.runningNanos());
                // The first round links the instructions between the two reads. Times also take in the pause's call.
                worst = round == 0 ? 0 : Math.max(worst, Math.max(counts, times > 0.1 ? times : 0));
            }
        }
        return worst;
    }
}
