package dev.pugmark.trace.coresight;

import static java.util.Objects.requireNonNull;

import dev.pugmark.trace.etm.ArmContext;
import dev.pugmark.trace.etm.EtmSegment;
import dev.pugmark.trace.etm.EtmStream;
import dev.pugmark.trace.etm.StreamBytes;
import dev.pugmark.trace.etm.Transitions;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Tells host from guest under a kernel at EL2. EL1 is always a guest's kernel. EL0 is the host's, unless the thread runs
 * a virtual CPU: its returns from EL2 lead to the guest or to its own monitor, and both look the same. So this pass reads
 * the packets, without the code, and follows where each of the two was left and where it is entered again.
 */
final class GuestTracker {
    /** Whose code runs. */
    enum World {
        HOST,
        GUEST,
        UNKNOWN
    }

    /** A guest's process on the virtual CPU of a host's thread; {@code pid} is -1 if it was not traced. */
    record GuestProcess(int thread, int pid) implements Comparable<GuestProcess> {
        static GuestProcess of(ArmContext context) {
            return new GuestProcess((int) context.vmid(), (int) context.contextId());
        }

        @Override
        public int compareTo(GuestProcess other) {
            return thread != other.thread ? Integer.compare(thread, other.thread) : Integer.compare(pid, other.pid);
        }
    }

    /** What is known of a host's address spaces. */
    interface Mappings {
        /** Whether a thread's mappings are known, and none of them ever has code at an address. */
        boolean neverHasCodeAt(int tid, long address);
    }

    /** The verdicts on one segment, each of which holds from an offset on. */
    private static final class Verdicts {
        final LongArrayList offsets = new LongArrayList();
        final List<VirtualCpu.Stay> stays = new ArrayList<>();
    }

    private final Mappings mappings;
    private final Int2ObjectOpenHashMap<VirtualCpu> threads = new Int2ObjectOpenHashMap<>();
    private final IdentityHashMap<StreamBytes, Verdicts> verdicts = new IdentityHashMap<>();
    private final SortedSet<GuestProcess> processes = new TreeSet<>();
    private final IntOpenHashSet migrants = new IntOpenHashSet();

    GuestTracker(Mappings mappings) {
        this.mappings = mappings;
    }

    void read(List<EtmStream> streams) {
        Int2IntOpenHashMap homes = new Int2IntOpenHashMap();
        for (int i = 0; i < streams.size(); i++) {
            findVirtualCpus(streams.get(i), i, homes);
        }
        PriorityQueue<Lane> lanes = new PriorityQueue<>();
        for (int i = 0; !threads.isEmpty() && i < streams.size(); i++) {
            lanes.add(new Lane(streams.get(i), i));
        }
        for (Lane lane; (lane = lanes.poll()) != null; ) {
            if (lane.advance()) {
                lanes.add(lane);
            }
        }
    }

    SortedSet<GuestProcess> processes() {
        return processes;
    }

    /** How many stays at EL0 are left without a verdict. */
    long undecided() {
        Set<VirtualCpu.Stay> open = Collections.newSetFromMap(new IdentityHashMap<>());
        for (Verdicts segment : verdicts.values()) {
            segment.stays.stream().filter(stay -> stay.world == World.UNKNOWN).forEach(open::add);
        }
        return open.size();
    }

    /** For the context that a packet at an offset gives. After {@link #read}, any thread may ask. */
    World worldOf(StreamBytes segment, long offset, ArmContext context) {
        if (context.level() > 1 || !threads.containsKey((int) context.vmid())) {
            return World.HOST;
        } else if (context.level() == 1) {
            return World.GUEST;
        }
        Verdicts known = verdicts.get(segment);
        if (known == null) {
            return World.UNKNOWN;
        }
        int found = Arrays.binarySearch(known.offsets.elements(), 0, known.offsets.size(), offset);
        return found == -1 ? World.UNKNOWN : known.stays.get(found >= 0 ? found : -found - 2).world;
    }

    /** A thread runs one if it is seen at EL1, or if the context id changes under it: only a guest writes that. */
    private void findVirtualCpus(EtmStream stream, int index, Int2IntOpenHashMap homes) {
        for (EtmSegment segment : stream.segments()) {
            Transitions reader = new Transitions(segment.bytes(), stream.config());
            ArmContext before = null;
            for (Transitions.Kind kind; (kind = reader.next(true)) != Transitions.Kind.END; ) {
                ArmContext now = kind == Transitions.Kind.LOSS ? null : reader.context();
                if (now != null && now.vmid() >= 0) {
                    int tid = (int) now.vmid();
                    if (now.level() == 1
                            || (before != null
                                    && before.vmid() == now.vmid()
                                    && before.contextId() != now.contextId())) {
                        threads.computeIfAbsent(tid, _ -> new VirtualCpu());
                    }
                    if (homes.containsKey(tid) && homes.get(tid) != index) {
                        migrants.add(tid);
                    }
                    homes.put(tid, index);
                }
                before = now;
            }
        }
    }

    /** One stream, which is read until its time moves on. */
    private final class Lane implements Comparable<Lane> {
        private final EtmStream stream;
        private final int index;
        private int segmentIndex = -1;
        private @Nullable Transitions reader;
        private long time;
        private @Nullable ArmContext context;
        /** Of the present stay at EL0 or EL1, if it is a virtual CPU's. */
        private @Nullable VirtualCpu cpu;

        private VirtualCpu.@Nullable Stay stay;
        private long stayOffset;
        private int enteredFrom;

        Lane(EtmStream stream, int index) {
            this.stream = stream;
            this.index = index;
        }

        @Override
        public int compareTo(Lane other) {
            return time != other.time ? Long.compare(time, other.time) : Integer.compare(index, other.index);
        }

        /** False at the end of the stream. */
        boolean advance() {
            Transitions in = reader;
            if (in == null) {
                return openNextSegment();
            }
            while (true) {
                switch (in.next(false)) {
                    case CONTEXT -> change(in, requireNonNull(in.context()));
                    case RUN -> {
                        if (cpu != null && stay == null && context != null && context.level() == 0) {
                            stay = cpu.enter(
                                    enteredFrom,
                                    in.address(),
                                    in.hasAddress() && mappings.neverHasCodeAt((int) context.vmid(), in.address()));
                        }
                    }
                    case TIME -> {
                        time = in.timestamp();
                        return true;
                    }
                    case PAUSE -> leave(in, -1);
                    case LOSS -> forget(in);
                    case END -> {
                        leave(in, -1);
                        if (stream.segments().get(segmentIndex).lossAfter() != null) {
                            forget(in);
                        }
                        return openNextSegment();
                    }
                }
            }
        }

        private boolean openNextSegment() {
            if (++segmentIndex == stream.segments().size()) {
                return false;
            }
            EtmSegment segment = stream.segments().get(segmentIndex);
            reader = new Transitions(segment.bytes(), stream.config());
            time = stream.config().hasTimestamps()
                    ? Math.max(time, stream.firstTimestamp(segment.bytes(), 0))
                    : segment.turn();
            return true;
        }

        private void change(Transitions in, ArmContext now) {
            ArmContext before = context;
            boolean isSameThread = before != null && before.vmid() == now.vmid();
            VirtualCpu next = now.vmid() < 0 ? null : threads.get((int) now.vmid());
            if (next != null && now.level() <= 1) {
                processes.add(GuestProcess.of(now));
            }
            if (before != null && isSameThread && before.level() == now.level()) {
                return;
            }
            leave(in, isSameThread ? now.level() : -1);
            if (next != null
                    && !isSameThread
                    && !stream.config().hasTimestamps()
                    && migrants.contains((int) now.vmid())) {
                // What it did on other CPUs cannot be put in order with this.
                next.forget();
            }
            context = now;
            cpu = now.level() <= 1 ? next : null;
            stayOffset = in.offset();
            enteredFrom = before != null && isSameThread ? before.level() : -1;
        }

        /** {@code level} is the one that it goes to; -1 if that is not traced. */
        private void leave(Transitions in, int level) {
            if (cpu != null && context != null && context.level() == 1) {
                cpu.leaveGuestKernel(level);
            } else if (cpu != null && stay != null) {
                cpu.leave(stay, level, in);
                record(stay);
            }
            cpu = null;
            stay = null;
            context = null;
        }

        private void record(VirtualCpu.Stay ended) {
            Verdicts known =
                    verdicts.computeIfAbsent(stream.segments().get(segmentIndex).bytes(), _ -> new Verdicts());
            if (known.stays.isEmpty() || ended.world == World.UNKNOWN || known.stays.getLast().world != ended.world) {
                known.offsets.add(stayOffset);
                known.stays.add(ended);
            }
        }

        /** Any thread can have run in what is lost. */
        private void forget(Transitions in) {
            leave(in, -1);
            threads.values().forEach(VirtualCpu::forget);
        }
    }
}
