package dev.pugmark.pass;

import static java.util.Objects.requireNonNull;

import dev.pugmark.PugmarkException;
import dev.pugmark.base.finding.FindingKind;
import dev.pugmark.base.text.Numbers;
import dev.pugmark.machine.state.Machine;
import dev.pugmark.machine.state.MachineListener;
import dev.pugmark.recording.records.Misc;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Which thread held things up at each moment. Going back from the end, it stays in a thread while that runs, or waits
 * for something that is no thread, and moves to the waker where the thread waited for another.
 */
public final class CriticalPath {
    /** What the recorders' commands are named until their exec. That tells them from the rest of a whole machine. */
    private static final Set<String> LAUNCHED = Set.of("perf-exec", "pugmark-spawn");

    /** A moment before which the path is in another thread. */
    private record Handover(long time, int fromTid) {}

    /** For each thread, the ends of its stretches on the path by their starts. */
    private final Map<Integer, TreeMap<Long, Long>> stretches = new HashMap<>();

    private CriticalPath() {}

    /**
     * Takes a pass.
     *
     * @param tid the thread to start from; 0 for the first that the recording shows to run, which is its command
     * @param end 0 for the end of that thread
     */
    public static CriticalPath of(OpenRecording recording, int tid, long end) {
        Links links = new Links();
        recording
                .pass()
                .subscribe(new CpuSpans(links::take))
                .subscribe(links)
                .subscribe(links.exits)
                .follow();
        links.addProcessEnds();
        String name = recording.input().name();
        if (links.lives.isEmpty() || !links.hasWakeUps) {
            throw new PugmarkException(name + " has no " + (links.lives.isEmpty() ? "context switches" : "wake-ups")
                    + ", so it does not say which thread waited for which. Record as root, with tracefs mounted, by"
                    + " pugmark profile or record --off-cpu; report --wall shows each thread's time without them");
        }
        int first = tid != 0 ? tid : links.lives.containsKey(links.command) ? links.command : links.lastToRun;
        SampleFilter.TimeRange life = links.lives.get(first);
        if (life == null) {
            throw new PugmarkException(
                    name + " has no switch of the thread " + tid + "; report --wall -s tid lists them");
        }
        CriticalPath path = new CriticalPath();
        path.walk(links, first, end == 0 ? life.to() : end);
        long unclear = links.unclear.stream()
                .flatMap(span ->
                        path.partsOf(span.task().tid(), new SampleFilter.TimeRange(span.start(), span.end())).stream())
                .mapToLong(part -> part.to() - part.from())
                .sum();
        if (unclear * 100 > life.to() - life.from()) {
            recording
                    .data()
                    .findings()
                    .add(FindingKind.FIELD_ABSENT
                            .about(
                                    name,
                                    Numbers.duration(unclear) + " of the path is in waits that a soft interrupt ended")
                            .consequence(", and stays there even if another thread sent the data over loopback")
                            .remedy(". To tell, the wake-ups need stacks (-g) and the kernel's symbols (--kallsyms)"));
        }
        return path;
    }

    boolean passes(int tid, long time) {
        TreeMap<Long, Long> own = stretches.get(tid);
        Map.Entry<Long, Long> stretch = own == null ? null : own.floorEntry(time);
        return stretch != null && time <= stretch.getValue();
    }

    List<SampleFilter.TimeRange> partsOf(int tid, SampleFilter.TimeRange range) {
        List<SampleFilter.TimeRange> parts = new ArrayList<>();
        TreeMap<Long, Long> own = stretches.get(tid);
        Map<Long, Long> before =
                own == null ? Map.of() : own.headMap(range.to(), false).descendingMap();
        for (Map.Entry<Long, Long> stretch : before.entrySet()) {
            if (stretch.getValue() <= range.from()) {
                break;
            }
            parts.add(new SampleFilter.TimeRange(
                    Math.max(stretch.getKey(), range.from()), Math.min(stretch.getValue(), range.to())));
        }
        return parts.reversed();
    }

    private void walk(Links links, int lastTid, long end) {
        int tid = lastTid;
        for (long time = end; ; ) {
            Handover handover = links.before(tid, time);
            stretches.computeIfAbsent(tid, _ -> new TreeMap<>()).put(handover == null ? 0 : handover.time(), time);
            if (handover == null) {
                return;
            }
            tid = handover.fromTid();
            time = handover.time();
        }
    }

    /** Who woke or made whom. */
    private static final class Links implements MachineListener {
        final Map<Integer, SampleFilter.TimeRange> lives = new HashMap<>();
        final Map<Integer, TreeMap<Long, Handover>> handovers = new HashMap<>();
        final Map<Integer, WakeUp> pending = new HashMap<>();
        final List<CpuSpans.Span> unclear = new ArrayList<>();
        final Exits exits = new Exits();
        boolean hasWakeUps;
        int command;
        boolean wasLaunched;

        @Nullable
        Machine machine;

        int lastToRun;

        @Override
        public void began(Machine following) {
            machine = following;
        }

        @Override
        public void threadChanged(ThreadChange change) {
            if (!wasLaunched && change.pid() == change.tid()) {
                wasLaunched = LAUNCHED.contains(requireNonNull(machine)
                        .task(change.pid(), change.tid(), Misc.KERNEL)
                        .comm());
                command = wasLaunched ? change.tid() : command;
            }
            if (change.kind() == ThreadChange.Kind.FORKED && change.at().time() > 0) {
                add(change.tid(), new Handover(change.at().time(), change.at().tid()));
            } else if (change.kind() == ThreadChange.Kind.NAMED
                    && command == 0
                    && change.at().time() > 0) {
                command = handovers.containsKey(change.tid()) ? -1 : change.tid();
            }
        }

        @Override
        public void wokeUp(WakeUp wakeUp) {
            hasWakeUps = true;
            pending.putIfAbsent(wakeUp.wokenTid(), wakeUp);
        }

        void take(CpuSpans.Span span) {
            int tid = span.task().tid();
            lives.merge(
                    tid,
                    new SampleFilter.TimeRange(span.start(), span.end()),
                    (old, next) -> new SampleFilter.TimeRange(old.from(), next.to()));
            exits.take(span);
            WakeUp wakeUp = pending.remove(tid);
            if (span.state() == CpuSpans.State.RUNNING) {
                lastToRun = tid;
            } else if (span.state() == CpuSpans.State.OFF && wakeUp != null && !wakeUp.isByInterrupt()) {
                add(tid, new Handover(wakeUp.at().time(), wakeUp.at().tid()));
            } else if (span.state() == CpuSpans.State.OFF && wakeUp == null) {
                Moment exit = exits.ending(span);
                if (exit != null) {
                    add(tid, new Handover(exit.time(), exit.tid()));
                }
            } else if (wakeUp != null
                    && wakeUp.origin() == WakeUp.Origin.UNCLEAR
                    && wakeUp.at().tid() > 0) {
                unclear.add(span);
            }
        }

        void addProcessEnds() {
            lives.forEach((tid, life) -> {
                Moment exit = exits.takingDown(tid, life.to() - life.from());
                if (exit != null) {
                    add(tid, new Handover(exit.time(), exit.tid()));
                }
            });
        }

        /** The last handover from a thread that was recorded: a wait for any other is the waiting thread's own. */
        @Nullable
        Handover before(int tid, long time) {
            TreeMap<Long, Handover> own = handovers.get(tid);
            for (Handover handover : own == null
                    ? List.<Handover>of()
                    : own.headMap(time, false).descendingMap().values()) {
                if (lives.containsKey(handover.fromTid())) {
                    return handover;
                }
            }
            return null;
        }

        private void add(int tid, Handover handover) {
            handovers.computeIfAbsent(tid, _ -> new TreeMap<>()).put(handover.time(), handover);
        }
    }
}
