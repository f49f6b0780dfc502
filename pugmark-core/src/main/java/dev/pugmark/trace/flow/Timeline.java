package dev.pugmark.trace.flow;

import dev.pugmark.machine.state.AddressSpace;
import dev.pugmark.machine.state.Guest;
import dev.pugmark.machine.state.Machine;
import dev.pugmark.machine.state.MachineListener;
import dev.pugmark.machine.state.Mapping;
import dev.pugmark.machine.state.Task;
import dev.pugmark.recording.perfdata.RawRecord;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.MmapRecord;
import dev.pugmark.recording.records.RecordType;
import dev.pugmark.recording.records.TimeConversion;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Who ran where, with what mapped, over a whole recording. It is filled from the records in time order; after that any
 * thread may ask it about any moment, which is what lets chunks be decoded in parallel.
 */
public final class Timeline implements MachineListener, SwitchRecords {
    /** How many later states of a process are searched for an address that is not mapped yet. */
    private static final int LOOK_AHEAD = 256;

    private record Identity(int pid, String comm) {}

    /** What a CPU turned to. After a switch out that names no successor, {@code tid} is -1. */
    private record Running(int pid, int tid) {}

    /** A thread was switched out or in at a time, after {@code before} off the CPU in all. */
    private record Absence(long time, long before, boolean isOut) {
        long until(long now) {
            return before + (isOut ? Math.max(0, now - time) : 0);
        }
    }

    private final Int2ObjectOpenHashMap<History<Absence>> absences = new Int2ObjectOpenHashMap<>();
    private final Machine machine;

    private final CodeStore store;

    private final Int2ObjectOpenHashMap<History<Identity>> threads = new Int2ObjectOpenHashMap<>();
    private final Int2ObjectOpenHashMap<History<AddressSpace>> processes = new Int2ObjectOpenHashMap<>();
    private final Int2ObjectOpenHashMap<History<Running>> cpus = new Int2ObjectOpenHashMap<>();
    private final History<AddressSpace> kernel = new History<>();
    private boolean hasSwitches;

    public Timeline(Machine machine, CodeStore store) {
        this.machine = machine;
        this.store = store;
        kernel.add(0, machine.task(-1, -1, Misc.KERNEL).kernel());
    }

    @Override
    public void mapped(MmapRecord mmap) {
        if (mmap.isExecutable()) {
            note(mmap.pid(), mmap.pid() == -1 ? -1 : mmap.tid(), mmap.time());
        }
    }

    @Override
    public void threadChanged(ThreadChange change) {
        if (change.kind() != ThreadChange.Kind.EXITED) {
            note(change.pid(), change.tid(), change.at().time());
        }
    }

    @Override
    public void recorded(RawRecord record, long time) {
        if (record.type == RecordType.KSYMBOL) {
            note(-1, -1, time);
        } else if (record.type == RecordType.TEXT_POKE) {
            store.poke(record.content(), time);
        }
    }

    @Override
    public void switched(Switch change) {
        Moment at = change.at();
        long time = at.time();
        hasSwitches |= change.kind() != Switch.Kind.TRACE_START;
        Running next = new Running(change.nextPid(), change.nextTid());
        if (next.tid != -1 && !threads.containsKey(next.tid)) {
            note(next.pid, next.tid, time);
        }
        if (change.leaves()) {
            noteAbsence(at.tid(), time, true);
        }
        noteAbsence(next.tid, time, false);
        History<Running> cpu = historyOf(cpus, at.cpu());
        if (cpu.size() == 0 && change.leaves()) {
            note(at.pid(), at.tid(), time);
            cpu.add(0, new Running(at.pid(), at.tid()));
        }
        if (cpu.size() == 0 || cpu.get(cpu.size() - 1).tid != next.tid) {
            cpu.add(time, next);
        }
    }

    private void noteAbsence(int tid, long time, boolean isOut) {
        if (tid > 0) {
            historyOf(absences, tid).add(time, new Absence(time, offCpuUntil(tid, time), isOut));
        }
    }

    @Override
    public long offCpuUntil(int tid, long time) {
        History<Absence> history = absences.get(tid);
        return history == null || history.size() == 0
                ? 0
                : history.get(history.indexAt(time)).until(time);
    }

    @Override
    public int turnAt(int cpu, long time) {
        History<Running> turns = cpu < 0 || !hasSwitches ? null : cpus.get(cpu);
        return turns == null ? -1 : turns.indexAt(time);
    }

    @Override
    public long endOfTurn(int cpu, int turn) {
        return cpus.get(cpu).endOf(turn);
    }

    @Override
    public Task taskOfTurn(int cpu, int turn) {
        History<Running> turns = cpus.get(cpu);
        return ownerAt(turns.get(turn).tid, turn == 0 ? 0 : turns.endOf(turn - 1))
                .task();
    }

    @SuppressWarnings("ReferenceEquality") // A snapshot is the same object until it changes.
    private void note(int pid, int tid, long time) {
        Task task = machine.task(pid, tid, Misc.USER);
        if (kernel.get(kernel.size() - 1) != task.kernel()) {
            kernel.add(time, task.kernel());
        }
        if (tid != -1) {
            historyOf(threads, tid).add(time, new Identity(task.pid(), task.comm()));
            History<AddressSpace> process = historyOf(processes, task.pid());
            if (process.size() == 0 || process.get(process.size() - 1) != task.user()) {
                process.add(time, task.user());
            }
        }
    }

    private static <T> History<T> historyOf(Int2ObjectOpenHashMap<History<T>> all, int id) {
        History<T> history = all.get(id);
        if (history == null) {
            history = new History<>();
            all.put(id, history);
        }
        return history;
    }

    /** Who owns a stream at each time. At time 0, which means that the trace has none, the last state counts. */
    public LongFunction<Owner> ownersOf(int cpu, int tid, boolean isUserOnly) {
        if (!threads.containsKey(tid)) {
            note(-1, tid, 0);
        }
        History<Running> switches = cpu < 0 ? null : cpus.get(cpu);
        return time -> {
            long at = time == 0 ? Long.MAX_VALUE : time;
            if (switches == null || (time == 0 && tid != -1)) {
                return ownerAt(tid, at, time == 0 ? 1 : Long.MAX_VALUE);
            }
            int index = switches.indexAt(at);
            long until = time == 0 ? 1 : switches.endOf(index);
            if (switches.get(index).tid == -1) {
                // Between two traced threads, kernel code is the rest of the switch, and user code the next thread's.
                index = Math.clamp(isUserOnly ? index + 1L : index - 1L, 0, switches.size() - 1);
            }
            Owner owner = ownerAt(time == 0 && switches.size() > 1 ? -1 : switches.get(index).tid, at, until);
            return isUserOnly || time == 0 ? owner : withLaterCode(owner, switches, index);
        };
    }

    /** A trace's clock can stand still over a switch. User code that a thread does not have is then that of a later turn. */
    private Owner withLaterCode(Owner owner, History<Running> turns, int index) {
        CodeSpace space = address -> {
            Code code = owner.code().at(address);
            boolean isForeign = address >= 0
                    && !code.whyMissing().isEmpty()
                    && owner.task().user().find(address) == null;
            for (int turn = index + 1; isForeign && turn < Math.min(turns.size(), index + LOOK_AHEAD); turn++) {
                Owner later = ownerAt(turns.get(turn).tid, turns.endOf(turn - 1));
                if (later.task().user().find(address) != null) {
                    return later.code().at(address);
                }
            }
            return code;
        };
        return new Owner(owner.task(), space, owner.until());
    }

    public @Nullable TimeConversion clock() {
        return machine.clock();
    }

    /** A thread that the trace itself names; -1 for one that is not known. */
    public Owner ownerAt(int tid, long time) {
        return ownerAt(tid, time, Long.MAX_VALUE);
    }

    /** For a trace that ran at some time in a span: the thread at the end, but with the code that it had unmapped by then. */
    public Owner ownerDuring(int tid, long from, long to) {
        Owner last = ownerAt(tid, to);
        Task first = ownerAt(tid, from).task();
        return new Owner(
                last.task(),
                address -> {
                    Mapping gone = last.task().user().find(address) == null
                            ? first.user().find(address)
                            : null;
                    return gone != null && gone.executable()
                            ? store.at(gone, address)
                            : last.code().at(address);
                },
                Long.MAX_VALUE);
    }

    /** The one thread that switch records show on a CPU in a span; -1 if they show none or several. */
    public int onlyThreadOn(int cpu, long from, long to) {
        History<Running> switches = cpus.get(cpu);
        int only = -1;
        for (int i = switches == null ? 0 : switches.indexAt(from);
                hasSwitches && switches != null && i <= switches.indexAt(to);
                i++) {
            int tid = switches.get(i).tid;
            if (tid != -1 && only != -1 && tid != only) {
                return -1;
            }
            only = tid == -1 ? only : tid;
        }
        return only;
    }

    /** Whether a thread's mappings are known, and none of them ever has code at an address. */
    public boolean neverHasCodeAt(int tid, long address) {
        History<Identity> thread = threads.get(tid);
        History<AddressSpace> spaces = thread == null ? null : processes.get(thread.get(thread.size() - 1).pid);
        return spaces != null
                && spaces.size() <= LOOK_AHEAD
                && !spaces.get(spaces.size() - 1).mappings().isEmpty()
                && find(spaces, 0, address) == null;
    }

    /** Whether the recording has switch records. */
    public boolean hasSwitches() {
        return hasSwitches;
    }

    /** A process in the guest that a thread runs, at its kernel's level or its own. Only the thread that read the records may ask. */
    public Owner ownerInGuest(int tid, Guest guest, boolean isKernel) {
        Task task = machine.taskInGuest(ownerAt(tid, Long.MAX_VALUE).task(), guest);
        AddressSpace space = isKernel ? task.kernel() : task.user();
        return new Owner(
                task,
                address -> space.find(address) != null
                        ? store.at(space.find(address), address)
                        : givenCodeAt(
                                address,
                                "it is a guest's, whose mappings the host cannot see. Give the guest's files with --guestmount DIR"),
                Long.MAX_VALUE);
    }

    /** The code that the user gave, which is all there is where no mapping applies. */
    public Code givenCodeAt(long address, String whyMissing) {
        Code code = store.at(null, address);
        return code.whyMissing().isEmpty() ? code : Code.missing(address, 1, code.image(), address, whyMissing);
    }

    private Owner ownerAt(int tid, long time, long latestEnd) {
        int kernelIndex = kernel.indexAt(time);
        AddressSpace kernelSpace = kernel.get(kernelIndex);
        long until = Math.min(
                Math.min(latestEnd, kernel.endOf(kernelIndex)), store.pokes().nextChange(time));
        History<Identity> thread = threads.get(tid);
        if (thread == null) {
            Task unknown = new Task(
                    -1,
                    tid,
                    tid == -1 ? Owner.NOBODY.comm() : ":" + tid,
                    AddressSpace.EMPTY,
                    kernelSpace,
                    AddressSpace.EMPTY);
            return new Owner(unknown, address -> store.at(kernelSpace.find(address), address, time), until);
        }
        int threadIndex = thread.indexAt(time);
        Identity identity = thread.get(threadIndex);
        History<AddressSpace> process = processes.get(identity.pid);
        int spaceIndex = process.indexAt(time);
        return new Owner(
                new Task(identity.pid, tid, identity.comm, process.get(spaceIndex), kernelSpace, AddressSpace.EMPTY),
                address -> {
                    Mapping mapping =
                            find(address < 0 ? kernel : process, address < 0 ? kernelIndex : spaceIndex, address);
                    return store.at(
                            mapping != null
                                    ? mapping
                                    : (address < 0 ? process.get(spaceIndex) : kernelSpace).find(address),
                            address,
                            time);
                },
                Math.min(until, Math.min(thread.endOf(threadIndex), process.endOf(spaceIndex))));
    }

    /** A trace's time lags behind the records', so code can seem to run before it is mapped. */
    private static @Nullable Mapping find(History<AddressSpace> spaces, int index, long address) {
        for (int i = index; i < Math.min(spaces.size(), index + LOOK_AHEAD); i++) {
            Mapping mapping = spaces.get(i).find(address);
            if (mapping != null && mapping.executable()) {
                return mapping;
            }
        }
        return null;
    }
}
