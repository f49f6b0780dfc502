package dev.pugmark.counters;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.count.KernelOverride;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.host.Cpus;
import dev.pugmark.linux.open.OpenEvents;
import dev.pugmark.linux.open.Opener;
import dev.pugmark.linux.open.Scope;
import dev.pugmark.linux.open.Target;
import dev.pugmark.recording.records.AttrField;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/** Whose events are counted or sampled. */
public final class Subject {
    private final Scope scope;
    private final String cgroup;

    private Subject(Scope scope, String cgroup) {
        this.scope = scope;
        this.cgroup = cgroup;
    }

    /** {@return the thread that opens the events, which must not be a virtual thread} */
    public static Subject thisThread() {
        return new Subject(new Scope(List.of(), List.of(), List.of(), false), "");
    }

    /** {@return every thread of this JVM, those that start later and those that carry virtual threads included} */
    public static Subject thisProcess() {
        return process(ProcessHandle.current().pid());
    }

    /**
     * {@return every thread of a process, with the threads and processes that it starts later}
     *
     * @param pid the process
     */
    public static Subject process(long pid) {
        return new Subject(new Scope(List.of(Math.toIntExact(pid)), List.of(), List.of(), true), "");
    }

    /**
     * {@return one thread of any process, by the kernel's id for it: see {@link #currentThreadId}}
     *
     * @param threadId the thread
     */
    public static Subject thread(int threadId) {
        return new Subject(new Scope(List.of(), List.of(threadId), List.of(), false), "");
    }

    /**
     * {@return all that runs on the given CPUs, or on every CPU if none is given}
     *
     * @param cpus their numbers
     */
    public static Subject cpus(int... cpus) {
        List<Integer> chosen = cpus.length == 0
                ? Cpus.online()
                : Cpus.chosen(Arrays.stream(cpus).mapToObj(String::valueOf).collect(Collectors.joining(",")));
        return new Subject(new Scope(List.of(), List.of(), chosen, false), "");
    }

    /**
     * {@return all that runs in a control group, named by its path as in {@code /proc/PID/cgroup}}
     *
     * @param path the group
     */
    public static Subject cgroup(String path) {
        return new Subject(cpus().scope, path.isEmpty() ? "/" : path);
    }

    /** {@return the kernel's id of the calling thread, which must not be a virtual thread} */
    public static int currentThreadId() {
        requirePlatformThread();
        return KernelOverride.current().threadId();
    }

    /** {@return this subject with the threads and processes that it starts after the events are opened} */
    public Subject withChildren() {
        return new Subject(new Scope(scope.processes(), scope.threads(), scope.cpus(), !scope.isCpuWide()), cgroup);
    }

    /** Whether it is the calling thread and nothing else, so that counters can be read in user mode. */
    boolean isCallerAlone() {
        return scope.isCommand() && !scope.inherit();
    }

    /** Opens the events, disabled. With {@code forRings}, inherited ones are opened on each CPU, as rings need. */
    OpenEvents open(Opener opener, List<EventGroup> groups, boolean forRings) {
        if (scope.isCommand()) {
            requirePlatformThread();
        }
        scope.requireAlive();
        List<EventGroup> placed = new ArrayList<>();
        for (EventGroup group : groups) {
            placed.add(group.map(
                    event -> event.with(AttrField.INHERIT, scope.inherit()).withSetting(EventSpec.CGROUP, cgroup)));
        }
        List<Integer> cpus = scope.isCpuWide()
                ? scope.cpus()
                : forRings && scope.inherit() ? Cpus.online() : OpenEvents.Plan.ANY_CPU;
        OpenEvents events = new OpenEvents(opener, placed, new OpenEvents.Plan(cpus, _ -> false, false));
        try {
            if (scope.isAttached()) {
                events.attach(scope::currentThreads);
            } else {
                events.openOn(List.of(scope.isCpuWide() ? Target.ANY : Target.SELF));
            }
            return events;
        } catch (RuntimeException e) {
            events.close();
            throw e;
        }
    }

    private static void requirePlatformThread() {
        if (Thread.currentThread().isVirtual()) {
            throw new PugmarkException("a virtual thread cannot be counted: the kernel sees only its carrier, which it"
                    + " shares and may leave at any time; use a platform thread, or Subject.thisProcess()");
        }
    }
}
