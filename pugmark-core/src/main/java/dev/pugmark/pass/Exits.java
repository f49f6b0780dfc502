package dev.pugmark.pass;

import dev.pugmark.machine.state.MachineListener;
import dev.pugmark.recording.perfdata.WaitNotes;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Finds the exit that ended a wait. Unless whole CPUs are recorded, a thread's records stop before its exit wakes those
 * that wait for it.
 */
final class Exits implements MachineListener {
    /** Where nothing shows what a thread waited for, it must be back this soon after the exit. */
    private static final long SOON = 20_000_000;

    private final Map<Integer, Integer> parents = new HashMap<>();

    /** By process, the last exit of one of its threads, and of a thread of one of its children. */
    private final Map<Integer, Moment> ofThreads = new HashMap<>();

    private final Map<Integer, Moment> ofChildren = new HashMap<>();
    private final Map<Integer, Moment> ofMainThreads = new HashMap<>();
    /** By thread, how long it ran or was blocked after its main thread's exit. */
    private final Map<Integer, Long> outlived = new HashMap<>();

    private final Map<Integer, Integer> processesOfEnded = new HashMap<>();
    private final Map<Integer, WaitNotes.Look> looks = new HashMap<>();
    private @Nullable Moment last;

    @Override
    public void threadChanged(ThreadChange change) {
        if (change.kind() == ThreadChange.Kind.FORKED && change.pid() == change.tid()) {
            parents.put(change.pid(), change.at().pid());
            ofMainThreads.remove(change.pid());
        } else if (change.kind() == ThreadChange.Kind.EXITED) {
            last = new Moment(change.at().time(), change.at().cpu(), change.pid(), change.tid());
            ofThreads.put(change.pid(), last);
            ofChildren.put(parents.getOrDefault(change.pid(), -1), last);
            looks.remove(change.tid());
            if (change.pid() == change.tid()) {
                ofMainThreads.put(change.pid(), last);
            } else {
                processesOfEnded.put(change.tid(), change.pid());
            }
        }
    }

    void take(CpuSpans.Span span) {
        Moment exit = ofMainThreads.get(span.task().pid());
        if (exit != null && (span.state() == CpuSpans.State.RUNNING || span.state() == CpuSpans.State.OFF)) {
            outlived.merge(span.task().tid(), span.end() - Math.max(span.start(), exit.time()), Long::sum);
        }
    }

    /**
     * The exit of the main thread, if the given one ended with it. A process's end kills its other threads, and the last to go
     * wakes the parent, though it held nothing up. One that was running gets no wake-up that would show this.
     */
    @Nullable
    Moment takingDown(int tid, long lifeNanos) {
        boolean wentOn = outlived.getOrDefault(tid, 0L) >= Math.max(SOON, lifeNanos / 10);
        return wentOn ? null : ofMainThreads.get(processesOfEnded.getOrDefault(tid, -1));
    }

    @Override
    public void lookedAt(int tid, WaitNotes.Look look) {
        looks.put(tid, look);
    }

    /** For a wait that has just ended with no wake-up; null if no exit explains it. */
    @Nullable
    Moment ending(CpuSpans.Span wait) {
        WaitNotes.Look look = looks.get(wait.task().tid());
        String kind = look == null || look.since() < wait.start()
                ? ""
                : look.waitsOn().split(" ", 2)[0];
        Moment child = ofChildren.get(wait.task().pid());
        Moment thread = ofThreads.get(wait.task().pid());
        Moment exit = switch (kind) {
            case "child", "signal", "descriptors" -> child;
            case "futex" -> thread;
            case "pipe" -> last;
            case "" -> child == null || (thread != null && thread.time() > child.time()) ? thread : child;
            default -> null;
        };
        return exit != null && exit.time() > wait.start() && (kind.equals("child") || wait.end() - exit.time() < SOON)
                ? exit
                : null;
    }
}
