package dev.pugmark.e2e.flow.arm;

import static java.util.Objects.requireNonNull;

import dev.pugmark.e2e.flow.arm.Ran.Who;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/** Weaves the logs of programs into what one CPU runs, with a kernel between them. */
final class Scheduler {
    private final Random random;

    Scheduler(Random random) {
        this.random = random;
    }

    static List<Ran> process(Who who, long[] log) {
        List<Ran> ran = new ArrayList<>();
        for (int i = 0; i < log.length; i++) {
            boolean calls = who.code().at(log[i]).mnemonic().equals("svc");
            ran.add(new Ran(who, log[i], i + 1 < log.length ? log[i + 1] : log[i] + 4, calls ? Ran.CALL : 0, calls));
        }
        return ran;
    }

    /** Threads under a kernel, which takes their system calls, interrupts them, and switches between them. */
    List<Ran> run(List<List<Ran>> threads, Binary kernel, int level, boolean isGuests) {
        List<Ran> all = new ArrayList<>();
        List<Deque<Ran>> waiting = new ArrayList<>();
        threads.forEach(thread -> waiting.add(new ArrayDeque<>(thread)));
        Deque<Ran> current = waiting.getFirst();
        while (true) {
            Ran last = current.remove();
            boolean isInterrupted =
                    !last.callsOut() && canStopBetween(last, current.peek()) && random.nextInt(300) == 0;
            if (!last.callsOut() && !isInterrupted && !current.isEmpty()) {
                all.add(last);
                continue;
            }
            all.add(last.followedBy(last.exception() == 0 ? Ran.INTERRUPT : last.exception(), false));
            waiting.removeIf(Deque::isEmpty);
            if (waiting.isEmpty()) {
                return all;
            }
            current =
                    current.isEmpty() || random.nextInt(3) == 0 ? waiting.get(random.nextInt(waiting.size())) : current;
            Ran next = current.element();
            passKernel(
                    last.who().inKernel(kernel, level, isGuests),
                    next.who().inKernel(kernel, level, isGuests),
                    next.address(),
                    all);
        }
    }

    /** A virtual CPU's thread: each system call of the monitor runs the guest for a while. */
    List<Ran> virtualCpu(List<Ran> monitor, List<Ran> guest) {
        List<Ran> all = new ArrayList<>();
        Deque<Ran> rest = new ArrayDeque<>(guest);
        long slice = guest.size() / monitor.stream().filter(Ran::callsOut).count();
        for (Ran step : monitor) {
            all.add(step);
            for (int done = 0; step.callsOut() && !rest.isEmpty(); done++) {
                Ran last = rest.remove();
                if (rest.isEmpty() || (done > slice && canStopBetween(last, rest.peek()))) {
                    // A guest's last act is not a system call that the host takes.
                    if (!rest.isEmpty()) {
                        all.add(last.followedBy(Ran.INTERRUPT, true));
                    } else {
                        all.add(all.removeLast().followedBy(Ran.INTERRUPT, true));
                    }
                    break;
                }
                all.add(last);
            }
        }
        return all;
    }

    private static boolean canStopBetween(Ran last, @Nullable Ran next) {
        return last.exception() == 0 && next != null && next.who().equals(last.who());
    }

    private static void passKernel(Who from, Who to, long exit, List<Ran> all) {
        Binary kernel = from.code();
        Who who = from;
        long link = 0;
        for (long at = requireNonNull(kernel.symbols().get("vector")); at != 0; ) {
            Binary.Line line = kernel.at(at);
            long next = switch (line.mnemonic()) {
                case "bl" -> line.target();
                case "cbz" -> from.equals(to) ? line.target() : at + 4;
                case "ret" -> link;
                case "eret" -> 0;
                default -> at + 4;
            };
            all.add(new Ran(who, at, next == 0 ? exit : next, 0, false));
            link = line.mnemonic().equals("bl") ? at + 4 : link;
            who = line.mnemonic().equals("isb") ? to : who;
            at = next;
        }
    }
}
