package dev.pugmark.machine.state;

import dev.pugmark.base.bytes.Bytes;
import dev.pugmark.base.bytes.HeapLimit;
import dev.pugmark.machine.image.Images;
import dev.pugmark.machine.state.MachineListener.Moment;
import dev.pugmark.machine.state.MachineListener.ThreadChange;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.perfdata.Header;
import dev.pugmark.recording.perfdata.RawRecord;
import dev.pugmark.recording.perfdata.Tracepoint;
import dev.pugmark.recording.perfdata.WaitNotes;
import dev.pugmark.recording.records.AttrField;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.MmapRecord;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.TimeConversion;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Follows the side-band records, in time order, and says what any thread looked like at the present one. */
public final class Machine {
    /** A thread is still sampled for a moment after its EXIT record, so it is forgotten only this many exits later. */
    private static final int EXITS_REMEMBERED = 4096;

    /** The kernel's names have 15 bytes, and Android's tools put in the name of a package. */
    private static final int LONGEST_NAME = 256;

    private static final class ThreadState {
        final int pid;
        final int tid;
        final ProcessState process;
        String comm;
        boolean named;
        boolean hasExited;

        @Nullable
        Task task;

        ThreadState(int pid, int tid, ProcessState process) {
            this.pid = pid;
            this.tid = tid;
            this.process = process;
            this.comm = tid == 0 ? "swapper" : ":" + tid;
        }

        void rename(String name) {
            comm = name;
            named = true;
            task = null;
        }
    }

    private final Images images;
    private final KernelState kernel;
    private final Guests guests;
    private @Nullable TimeConversion clock;
    private final Int2ObjectOpenHashMap<ThreadState> threads = new Int2ObjectOpenHashMap<>();
    private final ArrayDeque<ThreadState> exited = new ArrayDeque<>();

    private final Header header;
    private final List<MachineListener> listeners = new ArrayList<>();
    private final Scheduler scheduler;
    private final SampleReader ids = new SampleReader();

    /** {@code header} is that of the pass whose records it follows. */
    public Machine(Images images, Header header) {
        this.images = images;
        this.header = header;
        kernel = new KernelState(images, false);
        scheduler = new Scheduler(header, listeners, kernel);
        guests = new Guests(images);
    }

    public void subscribe(MachineListener listener) {
        listeners.add(listener);
        listener.began(this);
    }

    /** Takes in any record but a sample. */
    public void apply(RawRecord record, long time) {
        switch (record.type) {
            case RecordType.MMAP, RecordType.MMAP2 -> map(MmapRecord.read(record.content(), time));
            case RecordType.COMM -> {
                rename(record.content(), record.misc());
                announce(ThreadChange.Kind.NAMED, record, 12);
            }
            case RecordType.FORK -> {
                fork(record.content(), record.misc());
                announce(ThreadChange.Kind.FORKED, record, 16);
            }
            case RecordType.EXIT -> {
                exit(record.content().i32(16));
                announce(ThreadChange.Kind.EXITED, record, 16);
            }
            case RecordType.SWITCH, RecordType.SWITCH_CPU_WIDE, RecordType.ITRACE_START ->
                scheduler.take(record, momentOf(record));
            case RecordType.TIME_CONV -> clock = TimeConversion.read(record.content());
            case RecordType.KSYMBOL -> kernel.symbol(record.content());
            default -> {}
        }
        for (int i = 0; i < listeners.size(); i++) {
            listeners.get(i).recorded(record, time);
        }
    }

    /** Takes in the sample of a tracepoint. */
    public void apply(Event event, SampleReader sample) {
        Tracepoint tracepoint = header.tracepointOf(event);
        if (tracepoint != null) {
            scheduler.take(event, tracepoint, sample);
            listeners.forEach(listener -> listener.hit(tracepoint, sample));
        }
    }

    public void apply(int tid, WaitNotes.Look look) {
        listeners.forEach(listener -> listener.lookedAt(tid, look));
    }

    /** After the last record. */
    public void end(long time) {
        listeners.forEach(listener -> listener.ended(time));
    }

    public boolean hasListeners() {
        return !listeners.isEmpty();
    }

    public Header header() {
        return header;
    }

    public Scheduler scheduler() {
        return scheduler;
    }

    /** The thread that a sample in a {@link Misc} mode was taken in. */
    public Task task(int pid, int tid, int mode) {
        ThreadState thread = thread(pid, tid);
        if (mode == Misc.USER) {
            thread.process.ranInUserMode();
        }
        AddressSpace user = thread.process.space();
        AddressSpace guestKernel = guests.kernelOf(thread.pid);
        Task task = thread.task;
        if (task == null
                || task.user() != user
                || task.kernel() != kernel.space()
                || task.guestKernel() != guestKernel) {
            task = new Task(thread.pid, tid, thread.comm, user, kernel.space(), guestKernel);
            thread.task = task;
        }
        return task;
    }

    /** As {@link #task}, for a listener: a tracepoint can number threads as another namespace does, and must replace none. */
    public Task knownTask(int pid, int tid) {
        ThreadState thread = threads.get(tid);
        return thread != null && (pid == -1 || pid == thread.pid)
                ? task(pid, tid, Misc.KERNEL)
                : new Task(
                        pid,
                        tid,
                        tid == 0 ? "swapper" : ":" + tid,
                        AddressSpace.EMPTY,
                        kernel.space(),
                        guests.kernelOf(pid));
    }

    /** A process inside the guest that a thread of the host runs. */
    public Task taskInGuest(Task host, Guest guest) {
        AddressSpace guestKernel = guests.kernelOf(host.pid());
        String name = "[guest/" + (host.pid() == -1 ? host.tid() : host.pid())
                + (guest.pid() == -1 ? "" : "/" + guest.pid()) + "]";
        return new Task(
                host.pid(),
                host.tid(),
                name,
                guests.processOf(host.pid(), guest.pid()),
                guestKernel,
                guestKernel,
                guest);
    }

    /** How the processor's counter maps to the recording's clock; null if no record has said. */
    public @Nullable TimeConversion clock() {
        return clock;
    }

    /** A mapping that would wrap round ends at the top. */
    static long endOf(long start, long length) {
        return Long.compareUnsigned(start + length, start) < 0 ? -1 : start + length;
    }

    private void announce(ThreadChange.Kind kind, RawRecord record, int tidOffset) {
        if (hasListeners()) {
            Bytes content = record.content();
            ThreadChange change = new ThreadChange(kind, content.i32(8), content.i32(tidOffset), momentOf(record));
            listeners.forEach(listener -> listener.threadChanged(change));
        }
    }

    private Moment momentOf(RawRecord record) {
        Event event = header.events().of(record.bytes, record.at, record.type, record.size);
        if (event == null || !event.attr().is(AttrField.SAMPLE_ID_ALL)) {
            return new Moment(0, -1, -1, -1);
        }
        ids.readSampleId(record.bytes, record.at, event.layout());
        return new Moment(ids.time, ids.cpu, ids.pid, ids.tid);
    }

    private void map(MmapRecord mmap) {
        long end = endOf(mmap.start(), mmap.length());
        switch (mmap.mode()) {
            case Misc.KERNEL -> kernel.map(mmap, end);
            case Misc.GUEST_KERNEL -> guests.map(mmap, end);
            case Misc.GUEST_USER, Misc.HYPERVISOR -> {}
            default -> thread(mmap.pid(), mmap.tid()).process.map(mmap, end);
        }
        for (int i = 0; i < listeners.size(); i++) {
            listeners.get(i).mapped(mmap);
        }
    }

    private void rename(Bytes record, int misc) {
        ThreadState thread = thread(record.i32(8), record.i32(12));
        String name = record.string(16);
        thread.rename(
                name.length() > LONGEST_NAME ? name.substring(0, LONGEST_NAME).concat("[cut]") : name);
        if ((misc & Misc.COMM_EXEC) != 0) {
            // A thread that calls exec takes over the id of the leader, which has just exited.
            thread.hasExited = false;
            thread.process.exec();
        }
    }

    /** A fork always makes a new thread, even under an id that is in use: ids are reused. */
    private void fork(Bytes record, int misc) {
        int pid = record.i32(8);
        int tid = record.i32(16);
        ThreadState parent = thread(record.i32(12), record.i32(20));
        ProcessState process;
        if (pid == parent.pid) {
            process = parent.process;
        } else if (pid != tid) {
            process = thread(pid, pid).process;
        } else {
            process = new ProcessState(pid, images);
            if ((misc & Misc.FORK_EXEC) == 0) {
                process.inherit(parent.process);
            }
        }
        ThreadState child = new ThreadState(pid, tid, process);
        if (parent.named) {
            child.rename(parent.comm);
        }
        threads.put(tid, child);
        HeapLimit.THREADS.check(threads.size());
    }

    private void exit(int tid) {
        ThreadState thread = threads.get(tid);
        if (thread != null) {
            thread.hasExited = true;
            exited.add(thread);
        }
        if (exited.size() > EXITS_REMEMBERED) {
            ThreadState oldest = exited.remove();
            if (oldest.hasExited) {
                threads.remove(oldest.tid, oldest);
            }
        }
    }

    private ThreadState thread(int pid, int tid) {
        ThreadState thread = threads.get(tid);
        // A thread under another process than before is a new one, whose FORK was lost.
        if (thread == null || (thread.pid != pid && pid != -1)) {
            thread = new ThreadState(
                    pid, tid, pid == tid || pid == -1 ? new ProcessState(pid, images) : thread(pid, pid).process);
            threads.put(tid, thread);
            HeapLimit.THREADS.check(threads.size());
        }
        return thread;
    }
}
