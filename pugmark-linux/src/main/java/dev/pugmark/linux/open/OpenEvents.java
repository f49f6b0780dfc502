package dev.pugmark.linux.open;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.pugmark.PugmarkException;
import dev.pugmark.linux.event.EventGroup;
import dev.pugmark.linux.event.EventSpec;
import dev.pugmark.linux.host.Topology;
import dev.pugmark.linux.ring.Descriptor;
import dev.pugmark.linux.ring.Poller;
import dev.pugmark.linux.ring.RingSet;
import dev.pugmark.linux.sys.Errno;
import dev.pugmark.linux.sys.Kernel;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.EventAttr;
import dev.pugmark.recording.records.SampleType;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** A list of event groups, open on some threads or CPUs. */
public final class OpenEvents implements AutoCloseable {
    private static final int ATTACH_ATTEMPTS = 8;

    /**
     * How to open.
     *
     * @param cpus one descriptor is opened for each; {@link #ANY_CPU} for events that follow their thread
     * @param onExec which events the command's exec enables
     * @param skipUnsupported whether an event that the machine lacks is marked, instead of being an error
     */
    public record Plan(List<Integer> cpus, Predicate<EventSpec> onExec, boolean skipUnsupported, Topology topology) {
        public static final List<Integer> ANY_CPU = List.of(Target.ANY);

        public Plan(List<Integer> cpus, Predicate<EventSpec> onExec, boolean skipUnsupported) {
            this(cpus, onExec, skipUnsupported, Topology.live());
        }
    }

    private final Opener opener;
    private final Plan plan;
    private final List<List<OpenEvent>> groups = new ArrayList<>();
    private final List<OpenEvent> events = new ArrayList<>();

    public OpenEvents(Opener opener, List<EventGroup> wanted, Plan plan) {
        this.opener = opener;
        this.plan = plan;
        for (EventGroup group : wanted) {
            List<OpenEvent> members = new ArrayList<>();
            for (EventSpec member : group.members()) {
                members.add(new OpenEvent(
                        opener.placeable(member), group.name(), members.isEmpty() ? null : members.getFirst()));
            }
            groups.add(members);
            events.addAll(members);
        }
    }

    /** In the order in which they were asked for. */
    public List<OpenEvent> list() {
        return events;
    }

    /** Opens every event on each of the threads; {@link Target#ANY} stands for all. Threads that have ended are left out. */
    public void openOn(List<Integer> threads) {
        long descriptors = 0;
        for (List<OpenEvent> group : groups) {
            List<Integer> own = threadsOf(group, threads);
            descriptors += (long) group.size() * own.size() * cpusOf(group, own).size();
        }
        opener.makeRoomFor(descriptors);
        for (List<OpenEvent> group : groups) {
            try {
                openGroup(group, threads);
            } catch (OpenRefusedException e) {
                if (group.size() == 1
                        || !group.getFirst().spec().has(EventSpec.Trait.WEAK_GROUP)
                        || !e.isUnsupported()) {
                    throw e;
                }
                for (OpenEvent member : group) {
                    member.discard(_ -> true);
                    openGroup(List.of(member), threads);
                }
            }
        }
    }

    /**
     * Opens on the threads of running processes. A thread born meanwhile may or may not have inherited the events, and
     * nothing tells which; so the attach is made afresh until none is born during it.
     */
    public void attach(Supplier<List<Integer>> currentThreads) {
        for (int attempt = 1; ; attempt++) {
            List<Integer> threads = currentThreads.get();
            openOn(threads);
            Set<Integer> born = new HashSet<>(currentThreads.get());
            threads.forEach(born::remove);
            if (born.isEmpty()) {
                return;
            }
            if (attempt == ATTACH_ATTEMPTS) {
                opener.remark("threads kept starting while attaching; up to " + born.size() + " may not be measured");
                return;
            }
            for (OpenEvent event : events) {
                event.discard(_ -> true);
            }
        }
    }

    /** The records dropped so far, as kernels since 6.0 count them: a ring tells of a loss only when there is room. */
    public long lostRecords() {
        long total = 0;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment words = arena.allocate(JAVA_LONG, 5);
            for (OpenEvent event : events) {
                EventAttr attr = event.spec().attr();
                long format = attr.get(AttrField.READ_FORMAT) & (SampleType.READ_LOST | SampleType.READ_GROUP);
                if (format == SampleType.READ_LOST && !attr.is(AttrField.WRITE_BACKWARD)) {
                    for (OpenEvent.Instance instance : event.instances()) {
                        int length = instance.descriptor().read(words.address(), (int) words.byteSize());
                        total += length == 0 ? 0 : words.get(JAVA_LONG, length - 8L);
                    }
                }
            }
        }
        return total;
    }

    public void leaveOut(int thread) {
        for (OpenEvent event : events) {
            event.discard(target -> target.thread() == thread);
        }
    }

    /** The descriptors, by the ring that they can share: one for each CPU, or else thread, and direction. */
    public List<RingSet.Sharing> ringSharings() {
        Map<Long, RingSet.Sharing> byPlace = new LinkedHashMap<>();
        for (OpenEvent event : events) {
            boolean overwrite = event.spec().attr().is(AttrField.WRITE_BACKWARD);
            for (OpenEvent.Instance instance : event.instances()) {
                byPlace.computeIfAbsent(
                                2L * instance.target().place() + (overwrite ? 1 : 0),
                                _ -> new RingSet.Sharing(new ArrayList<>(), overwrite))
                        .descriptors()
                        .add(instance.descriptor());
            }
        }
        if (byPlace.isEmpty()) {
            throw new PugmarkException("none of the events exists on the chosen CPUs; see pugmark list --explain");
        }
        return List.copyOf(byPlace.values());
    }

    /** Waits for the rings that are not overwritten. */
    public Poller poller(Kernel kernel) {
        Map<Integer, List<Descriptor>> ofThreads = new LinkedHashMap<>();
        Map<Integer, Descriptor> ofCpus = new LinkedHashMap<>();
        for (OpenEvent event : events) {
            if (event.spec().attr().is(AttrField.WRITE_BACKWARD)) {
                continue;
            }
            for (OpenEvent.Instance instance : event.instances()) {
                int place = instance.target().place();
                if (instance.target().thread() == Target.ANY) {
                    ofCpus.putIfAbsent(place, instance.descriptor());
                } else {
                    ofThreads.computeIfAbsent(place, _ -> new ArrayList<>()).add(instance.descriptor());
                }
            }
        }
        return new Poller(kernel, List.copyOf(ofThreads.values()), List.copyOf(ofCpus.values()));
    }

    public void enable(Predicate<EventSpec> which) {
        for (OpenEvent event : events) {
            if (event.isLeader() && which.test(event.spec())) {
                for (OpenEvent.Instance instance : event.instances()) {
                    instance.descriptor().enable();
                }
            }
        }
    }

    public void disable() {
        disable(_ -> true);
    }

    public void disable(Predicate<EventSpec> which) {
        for (OpenEvent event : events) {
            if (event.isLeader() && which.test(event.spec())) {
                for (OpenEvent.Instance instance : event.instances()) {
                    instance.descriptor().disable();
                }
            }
        }
    }

    @Override
    public void close() {
        for (OpenEvent event : events) {
            for (OpenEvent.Instance instance : event.instances()) {
                instance.descriptor().close();
            }
        }
    }

    private void openGroup(List<OpenEvent> group, List<Integer> measured) {
        List<Integer> threads = threadsOf(group, measured);
        List<Integer> cpus = cpusOf(group, threads);
        OpenRefusedException ended = null;
        boolean any = false;
        for (int thread : threads) {
            try {
                for (int cpu : cpus) {
                    openMembers(group, new Target(thread, cpu));
                }
                any = true;
            } catch (OpenRefusedException e) {
                if (e.errno() != Errno.ESRCH) {
                    throw e;
                }
                ended = e;
            }
        }
        if (!any && ended != null) {
            throw ended;
        }
    }

    private void openMembers(List<OpenEvent> group, Target target) {
        OpenEvent leader = null;
        Descriptor leaderDescriptor = null;
        for (OpenEvent member : group) {
            if (member.refusal() != null) {
                continue;
            }
            try {
                Descriptor opened = member.open(
                        opener, target, leaderDescriptor, plan.onExec().test(member.spec()));
                if (leader == null) {
                    leader = member;
                    leaderDescriptor = opened;
                }
                member.follow(leader);
            } catch (OpenRefusedException e) {
                boolean groupAtFault = leader != null && e.diagnosis().startsWith(Diagnosis.GROUP_TOO_LARGE);
                if (!plan.skipUnsupported() || !e.isUnsupported() || groupAtFault) {
                    throw e;
                }
                member.refuse(e);
            }
        }
    }

    private static List<Integer> threadsOf(List<OpenEvent> group, List<Integer> measured) {
        return group.getFirst().spec().has(EventSpec.Trait.WHOLE_MACHINE) ? List.of(Target.ANY) : measured;
    }

    /** The CPUs of the plan on which the group's PMU exists. */
    private List<Integer> cpusOf(List<OpenEvent> group, List<Integer> threads) {
        boolean anyCpu = plan.cpus().equals(Plan.ANY_CPU);
        List<Integer> cpus = new ArrayList<>(plan.cpus());
        for (OpenEvent member : group) {
            EventSpec spec = member.spec();
            if (spec.has(EventSpec.Trait.WHOLE_MACHINE)) {
                return plan.topology().online();
            }
            if (anyCpu && spec.has(EventSpec.Trait.PMU_CHOSEN_BY_CPU)) {
                return spec.cpus();
            }
            if (!anyCpu && spec.has(EventSpec.Trait.CPU_WIDE) && threads.contains(Target.ANY)) {
                return plan.topology().serving(plan.cpus(), spec.cpus());
            }
            if (!anyCpu && !spec.cpus().isEmpty()) {
                cpus.retainAll(spec.cpus());
            }
        }
        return cpus;
    }
}
