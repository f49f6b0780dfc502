package dev.pugmark.analysis.branches;

import dev.pugmark.machine.image.Image;
import dev.pugmark.machine.image.Location;
import dev.pugmark.machine.state.AddressSpace;
import dev.pugmark.machine.state.Mapping;
import dev.pugmark.machine.state.Task;
import dev.pugmark.pass.Locator;
import dev.pugmark.pass.ResolvedSample;
import dev.pugmark.pass.SampleConsumer;
import dev.pugmark.recording.perfdata.Event;
import dev.pugmark.recording.records.BranchFlags;
import dev.pugmark.recording.records.Misc;
import dev.pugmark.recording.records.SampleReader;
import dev.pugmark.recording.records.SampleType;
import java.util.IdentityHashMap;
import java.util.function.Function;

/** Counts a worker's samples and their branch stacks, each event by itself. */
final class SampleCounter implements SampleConsumer<Boolean> {
    private static final class OfEvent {
        final RawCounts counts;
        final boolean isSingle;
        final boolean hasBranches;
        final boolean hasRanges;
        final IdentityHashMap<Object, Known> processes = new IdentityHashMap<>();

        OfEvent(Event event, BranchProfile profile, boolean isSingle) {
            counts = new RawCounts(
                    profile, isSingle ? CountedCode.Source.SAMPLED_BRANCHES : CountedCode.Source.BRANCH_STACKS);
            this.isSingle = isSingle;
            hasBranches = event.layout().hasTakenBranches();
            hasRanges = event.layout().hasAllTakenBranches();
        }
    }

    private record Known(AddressSpace kernel, int number) {}

    private final Function<Event, BranchProfile> profiles;
    private final IdentityHashMap<Event, OfEvent> events = new IdentityHashMap<>();
    private long[] entries = {};

    SampleCounter(Function<Event, BranchProfile> profiles) {
        this.profiles = profiles;
    }

    @Override
    public void accept(ResolvedSample sample) {
        OfEvent event = events.get(sample.event());
        if (event == null) {
            boolean isSingle = sample.event().isDecoded() && sample.traced() == null;
            event = new OfEvent(sample.event(), profiles.apply(sample.event()), isSingle);
            events.put(sample.event(), event);
        }
        int space = spaceOf(sample, event);
        SampleReader fields = sample.fields();
        if (sample.layout().has(SampleType.IP)) {
            event.counts.count(RawCounts.Kind.HITS, space, fields.ip, space, RawCounts.NONE, RawCounts.NONE);
        }
        if (event.hasBranches) {
            countBranches(fields, event, space);
        }
        if (event.counts.isFull()) {
            event.counts.flush();
            event.processes.clear();
        }
    }

    @Override
    public Boolean finishBatch() {
        return true;
    }

    /** Once the pass has ended. */
    void flush() {
        events.values().forEach(event -> event.counts.flush());
    }

    /** The newest comes first, so each one's range ends where the one before it in the stack branched. */
    private void countBranches(SampleReader fields, OfEvent event, int space) {
        long[] stack = fields.copyBranches(entries);
        entries = stack;
        int end = 3 * fields.branchCount;
        CountTable table = event.counts.table;
        long taken = RawCounts.tag(RawCounts.Kind.TAKEN, space, space);
        long last = RawCounts.NONE;
        for (int at = 0; at < end; at += 3) {
            long from = stack[at];
            long to = stack[at + 1];
            long flags = stack[at + 2];
            long tag = taken;
            if ((from ^ to) < 0 && !event.isSingle && isHiddenDetour(stack, at, end)) {
                continue;
            } else if (BranchFlags.isNotTaken(flags)) {
                tag = RawCounts.tag(RawCounts.Kind.PASSED, space, space);
            } else if (from == 0 && event.isSingle) {
                tag = RawCounts.tag(RawCounts.Kind.RANGE, space, space);
            }
            table.addBranch(table.row(known(from), known(to), last, tag), flags);
            last = event.hasRanges && tag == taken ? known(from) : RawCounts.NONE;
        }
    }

    /**
     * Whether an entry leads into the kernel or out of it, and the stack has nothing of what ran there. The program's
     * range then goes on as if it had not been left.
     */
    private static boolean isHiddenDetour(long[] stack, int at, int end) {
        return stack[at] < 0
                ? stack[at + 1] > 0 && (at + 3 == end || stack[at + 3] > 0)
                : stack[at] > 0 && (at == 0 || stack[at - 2] > 0);
    }

    /** An address that is hidden or was not recorded is 0. */
    private static long known(long address) {
        return address == 0 ? RawCounts.NONE : address;
    }

    /** The threads of a process share one. */
    @SuppressWarnings("ReferenceEquality")
    private static int spaceOf(ResolvedSample sample, OfEvent event) {
        Task task = sample.task();
        int mode = sample.fields().mode();
        boolean isGuest = task.guest() != null || Misc.isGuest(mode);
        Object key = !isGuest ? task.user() : mode == Misc.GUEST_KERNEL ? task.guestKernel() : task;
        Known process = event.processes.get(key);
        if (process == null || process.kernel != task.kernel()) {
            Locator locator = sample.locator();
            long time = sample.fields().time;
            process = new Known(task.kernel(), event.counts.number(address -> {
                // A location would open its binary, which an export of another one does not need.
                Mapping mapping = isGuest ? null : task.user().find(address);
                if (mapping != null && mapping.generated() == null) {
                    return new RawCounts.Place(mapping.image(), mapping.offsetOf(address));
                }
                Location location = locator.anywhere(task, mode, address, time);
                return location.image().kind() == Image.Kind.UNKNOWN
                        ? null
                        : new RawCounts.Place(location.image(), location.offset());
            }));
            event.processes.put(key, process);
        }
        return process.number;
    }
}
